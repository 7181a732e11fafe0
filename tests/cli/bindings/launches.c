/* Each argument is an entry, blocks, a block's width and height, shared bytes, and a cluster's size or 0. */
#include <string.h>

#include "kernels.h"

static void *lookup(void *wanted, const char *name) { return strcmp((char *)wanted, name) ? NULL : wanted; }

static int driver(void *function, const gpu_launch_config *config, void **arguments) {
    return !function || !config || !arguments || puts("launched") < 0;
}

int main(int count, char **launches) {
    for (int i = 1; i < count; i++) {
        char name[20];
        gpu_launch_config config = gpu_config(1, 1, NULL);
        sscanf(launches[i], "%19s %u %u %u %u %u", name, config.grid, config.block, config.block + 1,
               &config.shared_bytes, config.cluster);
        config.cluster[1] = config.cluster[2] = config.cluster[0] > 0;

        gpu_tiled_kernel typed[] = {gpu_unbounded_resolve(lookup, name), gpu_bounded_resolve(lookup, name),
                                    gpu_tiled_resolve(lookup, name), gpu_paired_resolve(lookup, name)};
        gpu_exact_kernel exact = gpu_exact_resolve(lookup, name), grouped = gpu_grouped_resolve(lookup, name);
        if (!exact.handle) exact = gpu_counted_resolve(lookup, name);
        static gpu_bytes_12_align_4 bytes;
        int at = 0;
        while (at < 3 && !typed[at].handle) at++;
        gpu_status status = exact.handle || grouped.handle
            ? gpu_exact_launch(exact.handle ? exact : grouped, driver, config, bytes)
            : gpu_tiled_launch(typed[at], driver, config, 1);
        if (status.refusal) printf("%s %s\n", status.entry, status.refusal);
        if (!status.refusal != !status.result) return 1;
    }
    return 0;
}
