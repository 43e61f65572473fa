//! Links the targets to the Python that the library is built for.

fn main() {
    let python = pyo3_build_config::get();
    let folder = python.lib_dir().expect("select a Python that has a shared library with PYO3_PYTHON");
    println!("cargo::rustc-link-arg=-L{folder}");
    println!("cargo::rustc-link-arg=-l{}", python.lib_name().unwrap());
    println!("cargo::rustc-link-arg=-Wl,-rpath,{folder}");
    println!("cargo::rustc-env=EMBEDDED_PYTHON={}", python.executable().unwrap());
    println!("cargo::rerun-if-changed=build.rs");
}
