//! Launches kernels through their bindings, and checks what they compute.

mod driver;
mod kernels;

use std::process::ExitCode;

use kernels::{Int2, Levels, Window, image};

fn main() -> driver::Result<ExitCode> {
    let module = driver::Module::load(image::C_PTX)?;
    let (source, target) = (driver::allocate::<f32>(64)?, driver::allocate::<f32>(6)?);

    // These two have the same parameter types, so one variable can hold either.
    for entry in [image::RAMP, image::SQUARE] {
        let kernel = entry.resolve(|entry| module.function(entry.c_name))?;
        driver::launch(kernel, 64, &image::RampArguments { pixels: source, count: 64 })?;
    }

    let levels = image::LEVELS.resolve(|variable| module.global(variable.c_name))?;
    driver::write(levels, &Levels { gain: 2.0, offset: 0.5 })?;

    let crop = image::CROP.resolve(|entry| module.function(entry.c_name))?;
    let window = Window { corner: Int2 { x: 1, y: 2 }, width: 3, height: 2, mirror: true };
    let threads = image::CROP.bounds.max_threads.unwrap_or(1024);
    driver::launch(crop, threads, &image::CropArguments { source, pitch: 8, window, target })?;

    let mut pixels = vec![0.0; 6];
    driver::read(target, &mut pixels)?;
    let is_right = pixels == [722.5, 648.5, 578.5, 1458.5, 1352.5, 1250.5];
    println!("{pixels:?}: {}", if is_right { "right" } else { "WRONG" });
    Ok(if is_right { ExitCode::SUCCESS } else { ExitCode::FAILURE })
}
