//! Launches kernels through their bindings, and checks what they compute.
//! To try another machine, give its driver's version and its compute capability: 11080 8 6

mod driver;
mod kernels;

use std::process::ExitCode;
use std::ptr::null_mut;

use driver::launch;
use kernels::image::{self, CropArguments, RampArguments};
use kernels::{Int2, LaunchConfig, Levels, Window};

fn main() -> driver::Result<ExitCode> {
    let given: Vec<i32> = std::env::args().filter_map(|it| it.parse().ok()).collect();
    let [version, major, minor] = given.try_into().unwrap_or(driver::start()?);
    let file = match image::FILES.choose(version, major, minor) {
        Ok(file) => file,
        Err(why) => {
            println!("{why}");
            return Ok(ExitCode::from(3));
        }
    };
    let module = driver::Module::load(file.bytes)?;
    let (source, target) = (driver::allocate::<f32>(64)?, driver::allocate::<f32>(6)?);
    let block = |threads| LaunchConfig::new(1, threads, null_mut());

    // These two have the same parameters, so one variable can hold either.
    for entry in [image::RAMP, image::SQUARE] {
        let kernel = entry.resolve(|entry| module.function(entry.c_name))?;
        kernel.launch(launch, &block(64), RampArguments { pixels: source, count: 64 })?;
    }

    let levels = image::LEVELS.resolve(|variable| module.global(variable.c_name))?;
    driver::write(levels, &Levels { gain: 2.0, offset: 0.5 })?;

    let crop = image::CROP.resolve(|entry| module.function(entry.c_name))?;
    let window = Window { corner: Int2 { x: 1, y: 2 }, width: 3, height: 2, mirror: true };
    crop.launch(launch, &block(256), CropArguments { source, pitch: 8, window, target })?;

    // These two differ in what `source` points to.
    let of_bytes = image::COPY_U8.resolve(|entry| module.function(entry.c_name))?;
    let of_floats = image::COPY_F32.resolve(|entry| module.function(entry.c_name))?;
    let holds_bytes = false;
    let copy = if holds_bytes { of_bytes.untyped() } else { of_floats.untyped() };
    copy.launch(launch, &block(6), (target.cast(), source.cast()))?;

    let mut pixels = vec![0.0; 6];
    driver::read(source, &mut pixels)?;
    let is_right = pixels == [722.5, 648.5, 578.5, 1458.5, 1352.5, 1250.5];
    println!("{pixels:?} from {}: {}", file.name, if is_right { "right" } else { "WRONG" });
    Ok(if is_right { ExitCode::SUCCESS } else { ExitCode::FAILURE })
}
