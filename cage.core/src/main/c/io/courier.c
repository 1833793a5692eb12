#include "io/courier.h"

#include "io/standin.h"
#include "io/streams.h"
#include "landlock/door.h"
#include "sys/door.h"

_Noreturn void run_courier(struct sandbox *box, struct reader request)
{
    int pid = take32(&request);
    long start_time = take64(&request);
    bool has_warden = take32(&request);
    must(read_whole(&request) ? 0 : -EPROTO, STEP_PROTOCOL);
    int init = must(open_process(box->host_proc, pid, start_time), STEP_ENTER);
    if (has_warden)
        exit_now(must(knock_at_warden(box, init, pid), STEP_ENTER));
    char uid_map[128];
    read_text(box->host_proc, phrase("", pid, "/uid_map").text, uid_map, sizeof uid_map);
    box->given[GIVEN_STAND_IN] = stand_in_for_large_file(box->host_proc, box->given[0], uid_map);
    must(knock_at(init, CHANNEL_FD, CALLER_FD, box->given, GIVEN_STAND_IN + 1), STEP_ENTER);
    exit_now(0);
}
