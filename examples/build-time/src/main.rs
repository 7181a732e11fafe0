//! Prints the PTX that it holds. A real program would give that to the driver.

#[cfg(not(no_kernels))]
mod kernels {
    include!(concat!(env!("OUT_DIR"), "/kernels.rs"));
}

fn main() {
    #[cfg(not(no_kernels))]
    print!("{}{}", kernels::clip::PTX, kernels::scale::PTX);
}
