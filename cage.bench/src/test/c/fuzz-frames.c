/* Cuts the input into frames as the init's channel does. They must be the input's own bytes, however it arrived. */
#include "io/channel.h"

int LLVMFuzzerTestOneInput(const uint8_t *input, size_t size)
{
    boot_kernel(input, size);
    struct channel channel = { .socket = { open_fake(), 0 } };
    struct frame_buffer frame;
    for (size_t at = 2; receive_frame(&channel, &frame) == 0; at += FRAME_HEADER + frame.size) {
        REQUIRE(__builtin_memcmp(&frame, input + at, FRAME_HEADER) == 0);
        REQUIRE(__builtin_memcmp(frame.data, input + at + FRAME_HEADER, frame.size) == 0);
        free_frame(&frame);
    }
    close_channel(&channel);
    REQUIRE(open_fakes() == 0);
    return 0;
}
