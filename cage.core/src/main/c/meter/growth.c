#include "meter/growth.h"

#include "setup/deputy.h"

enum {
    HOSTS_LAG = 4 << 20 /* each processor adds to the host's figure in batches */
};

static int64_t rest_of_host(const struct growth *growth)
{
    struct sysinfo host = host_sysinfo();
    return host.shared * host.unit - growth->counted;
}

void begin_growth(struct growth *growth)
{
    growth->bytes = growth->unmatched = 0;
    growth->rest = growth->least_rest = rest_of_host(growth);
}

uint64_t bytes_in_mappings(struct growth *growth, uint64_t mapped, uint64_t counted, uint64_t faulted)
{
    uint64_t new_faults = faulted - MIN(faulted, growth->faulted);
    growth->counted = counted;
    growth->faulted = faulted;
    if (!mapped) {
        begin_growth(growth);
        return 0;
    }
    int64_t rest = rest_of_host(growth);
    uint64_t grown = MAX(rest - growth->rest + (int64_t)growth->unmatched, 0), step = MIN(grown, new_faults);
    growth->unmatched = MIN(grown - step, HOSTS_LAG);
    growth->rest = rest;
    growth->least_rest = MIN(growth->least_rest, rest);
    growth->bytes = MIN(MIN(growth->bytes + step, mapped), (uint64_t)(rest - growth->least_rest));
    return growth->bytes;
}
