#include <stdio.h>
#include <stdlib.h>

#include "kernels.h"

static void *lookup(void *context, const char *name) { return name ? context : NULL; }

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
    ex_hard_arguments arguments;
    void **pointers = ex_hard_pack(ex_hard_resolve(lookup, NULL), arguments, .count = 7, .yes = true, .b = b, .h = h,
                                   .data = data, .all = all, .small_ = -2);
    for (int i = 1; i < count; i++) {
        for (int at = 0, size = atoi(sizes[i]); at < size; at++) {
            printf(at + 1 < size ? "%d " : "%d\n", ((unsigned char *)pointers[i - 1])[at]);
        }
    }
    ex_hard_none_arguments none;
    printf("%u %d %zu\n", ex_bounded_entry.max_threads, ex_bounded_entry.needs_dynamic_shared, sizeof(ex_table_type));
    puts(ex_odd_path);
    fwrite(ex_odd_ptx, 1, sizeof ex_odd_ptx, stdout);
    fwrite(ex_hard_ptx, 1, sizeof ex_hard_ptx, stdout);
    return ex_hard_none_pack(ex_hard_none_resolve(lookup, NULL), none) == NULL || EX_WIDE_LOWEST >= 0;
}
