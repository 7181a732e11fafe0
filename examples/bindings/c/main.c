/* Launches kernels through their bindings, and checks what they compute. It is also C++. */

#include "driver.h"
#include "kernels.h"

int main(void) {
    void *module = load_module(ex_image_ptx);
    ex_float_ptr source = {allocate(64 * sizeof(float))}, target = {allocate(6 * sizeof(float))};

    /* These two have the same parameter types, so one variable can hold either. */
    ex_ramp_kernel steps[] = {ex_ramp_resolve(get_function, module), ex_square_resolve(get_function, module)};
    for (int i = 0; i < 2; i++) {
        ex_ramp_arguments arguments;
        launch(steps[i].handle, 64, ex_ramp_pack(steps[i], arguments, .pixels = source, .count = 64));
    }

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
    ex_crop_arguments arguments;
    launch(crop.handle, ex_crop_entry.max_threads,
           ex_crop_pack(crop, arguments, .source = source, .pitch = 8, .window = window, .target = target));

    float pixels[6], expected[6] = {722.5f, 648.5f, 578.5f, 1458.5f, 1352.5f, 1250.5f};
    read_back(pixels, target.address, sizeof pixels);
    bool is_right = memcmp(pixels, expected, sizeof pixels) == 0;
    for (int i = 0; i < 6; i++) printf(i < 5 ? "%g " : "%g: ", pixels[i]);
    puts(is_right ? "right" : "WRONG");
    return is_right ? 0 : 1;
}
