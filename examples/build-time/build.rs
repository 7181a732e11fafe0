fn main() {
    println!("cargo:rustc-check-cfg=cfg(no_kernels)");
    println!("cargo:rerun-if-env-changed=DOCS_RS");
    match std::env::var_os("DOCS_RS") {
        // docs.rs has no CUDA.
        Some(_) => println!("cargo:rustc-cfg=no_kernels"),
        None => ptxbuild::build(env!("CARGO_MANIFEST_DIR")),
    }
}
