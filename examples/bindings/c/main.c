/* Launches kernels through their bindings, and checks what they compute. It is also C++.
   To try another machine, give its driver's version and its compute capability: 11080 8 6 */

#include "driver.h"

int main(int count, char **given) {
    int machine[3];
    start(machine);
    for (int i = 1; i < count && i <= 3; i++) machine[i - 1] = atoi(given[i]);

    char why[128];
    const ex_file *file = ex_choose(&ex_image_files, machine[0], machine[1], machine[2], why, sizeof why);
    if (!file) {
        puts(why);
        return 3;
    }
    void *module = load_module(file->bytes);
    ex_float_ptr source = {allocate(64 * sizeof(float))}, target = {allocate(6 * sizeof(float))};

    /* These two have the same parameters, so one variable can hold either. */
    ex_ramp_kernel steps[] = {ex_ramp_resolve(get_function, module), ex_square_resolve(get_function, module)};
    for (int i = 0; i < 2; i++) require(ex_ramp_launch(steps[i], launch, ex_config(1, 64, NULL), source, 64));

    ex_levels_type levels;
    levels.gain = 2;
    levels.offset = 0.5f;
    write_global(module, ex_levels_variable.name, &levels, sizeof levels);

    ex_window window;
    window.corner.x = 1;
    window.corner.y = 2;
    window.width = 3;
    window.height = 2;
    window.mirror = true;
    ex_crop_kernel crop = ex_crop_resolve(get_function, module);
    require(ex_crop_launch(crop, launch, ex_config(1, 256, NULL), source, 8, window, target));

    /* These two differ in what `source` points to. */
    bool holds_bytes = false;
    ex_ptr_ptr_kernel copy = holds_bytes ? ex_copy_u8_untyped(ex_copy_u8_resolve(get_function, module))
                                         : ex_copy_f32_untyped(ex_copy_f32_resolve(get_function, module));
    ex_void_ptr from = {target.address}, to = {source.address};
    require(ex_ptr_ptr_launch(copy, launch, ex_config(1, 6, NULL), from, to));

    float pixels[6], expected[6] = {722.5f, 648.5f, 578.5f, 1458.5f, 1352.5f, 1250.5f};
    read_back(pixels, source.address, sizeof pixels);
    bool is_right = memcmp(pixels, expected, sizeof pixels) == 0;
    for (int i = 0; i < 6; i++) printf("%g ", pixels[i]);
    printf("from %s: %s\n", file->name, is_right ? "right" : "WRONG");
    return is_right ? 0 : 1;
}
