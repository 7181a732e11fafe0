#include <stdio.h>
#include <stdlib.h>

#include "kernels.h"

static void *lookup(void *context, const char *name) { return name ? context : NULL; }

static int launch(void *function, const ex_launch_config *config, void **arguments) {
    char **sizes = (char **)config->context;
    for (int i = 0; sizes && sizes[i]; i++) {
        for (int at = 0, size = atoi(sizes[i]); at < size; at++) {
            printf(at + 1 < size ? "%d " : "%d\n", ((unsigned char *)arguments[i])[at]);
        }
    }
    return !function;
}

int main(int count, char **sizes) {
    static ex_everything all;
    all.id = 0x0102, all.flag = true, all.mode = EX_MODE_TOP, all.letter = 'x';
    all.vector.x = 1.1f, all.vector.y = 2.2f, all.vector.z = 3.3f, all.vector.w = 4.4f;
    all.packed.tag = 'p';
    for (int i = 0; i < 4; i++) all.packed.value[i] = (uint8_t)(6 - i);
    all.grid[0][2] = 5.5, all.grid[1][0] = 6.6;
    all.raised.first = 'r', all.raised.second = 0x0708090a;
    all.flags.a_bits[0] = 5, all.flags.whole = 0x0b0c0d0e, all.flags.c_bits[0] = 1;
    all.either.real = 7.7f, all.many[1] = 0x0f101112, all.huge.low = 0x13, all.wide = EX_WIDE_MINUS;

    ex_float_ptr data = {0x1122334455667788};
    ex_half h = {0x3e00};
    ex_bfloat16 b = {0x4049};
    ex_launch_config config = ex_config(1, 1, NULL);
    config.context = sizes + 1;
    if (ex_hard_hard_launch(ex_hard_hard_resolve(lookup, &count), launch, config, -2, all, data, h, b, true, 7).result) return 1;
    printf("%u %d %zu\n", ex_bounded_entry.max_threads, ex_bounded_entry.needs_dynamic_shared, sizeof(ex_table_type));
    puts(ex_odd_path);
    fwrite(ex_odd_ptx, 1, sizeof ex_odd_ptx, stdout);
    fwrite(ex_hard_ptx, 1, sizeof ex_hard_ptx, stdout);
    return ex_none_launch(ex_none_resolve(lookup, &count), launch, ex_config(1, 1, NULL)).result || EX_WIDE_LOWEST >= 0;
}
