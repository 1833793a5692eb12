/* Serves the input as one client of the helper. No descriptor may be lost or closed twice. */
#include "helper.h"

int LLVMFuzzerTestOneInput(const uint8_t *input, size_t size)
{
    boot_kernel(input, size);
    const struct helper helper = { .jvm = open_fake(), .init = open_fake(), .proc = open_fake() };
    int own = open_fakes();
    struct client client = {
        .socket = open_fake(), .streams = { -1, -1, -1 }, .far_ends = { -1, -1, -1 }, .awaited = -1
    };
    while (client.awaited >= 0 ? serve_awaited(&client) : serve_request(&helper, &client))
        ;
    release_client(&client);
    REQUIRE(open_fakes() == own);
    return 0;
}
