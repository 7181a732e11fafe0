/* Launches a parent kernel of a linked module, through its bindings. */

#include "driver.h"

int main(void) {
    int machine[3];
    char why[128];
    float values[4];
    start(machine);
    void *module = load_module(ex_choose(&ex_solver_files, machine[0], machine[1], machine[2], why, sizeof why)->bytes);
    ex_float_ptr x = {allocate(sizeof values)};
    float offset = 0;
    write_global(module, ex_offset_variable.name, &offset, sizeof offset);
    require(ex_ramp_launch(ex_ramp_resolve(get_function, module), launch, ex_config(1, 4, NULL), x));
    require(ex_parent_launch(ex_parent_resolve(get_function, module), launch, ex_config(1, 1, NULL), x, 4));
    read_back(values, x.address, sizeof values);
    printf("%g %g %g %g\n", values[0], values[1], values[2], values[3]);
}
