fn main() {
    pyo3_build_config::use_pyo3_cfgs();
    pyo3_build_config::add_extension_module_link_args();
    println!("cargo::rerun-if-changed=build.rs");
    println!("cargo::rustc-check-cfg=cfg(can_embed)");
    #[cfg(feature = "c-tests")]
    c_tests::compile();
}

/// Compiles each program in tests/c/, and links it and libpython into the test executables only.
#[cfg(feature = "c-tests")]
mod c_tests {
    use std::env::consts::{DLL_PREFIX, DLL_SUFFIX};
    use std::path::Path;

    pub fn compile() {
        let python = pyo3_build_config::get();
        let (folder, name) = (python.lib_dir().unwrap_or_default(), python.lib_name().unwrap_or_default());
        let library = Path::new(folder).join(format!("{DLL_PREFIX}{name}{DLL_SUFFIX}"));
        if !library.exists() {
            // tests/c/main.rs then reports its tests as ignored, and fails in CI.
            return;
        }
        let headers = python.run_python_script("import sysconfig; print(sysconfig.get_path('include'))").unwrap();
        let mut compiler = cc::Build::new();
        compiler.std("c11").warnings_into_errors(true).includes(["include", headers.trim()]).cargo_metadata(false);

        let sources = Path::new("tests/c").read_dir().unwrap().map(|entry| entry.unwrap().path());
        for source in sources.filter(|path| path.extension().is_some_and(|extension| extension == "c")) {
            let main = format!("{}_main", source.file_stem().unwrap().display());
            for object in compiler.clone().file(&source).define("main", &*main).compile_intermediates() {
                println!("cargo::rustc-link-arg-tests={}", object.display());
            }
        }
        println!("cargo::rustc-link-arg-tests={}", library.display());
        println!("cargo::rustc-link-arg-tests=-Wl,-rpath,{folder}");
        // Not every linker goes back to an earlier library for what the objects above need.
        println!("cargo::rustc-link-arg-tests=-lc");
        println!("cargo::rustc-env=EMBEDDED_PYTHON={}", python.executable().unwrap());
        println!("cargo::rustc-cfg=can_embed");
        println!("cargo::rerun-if-changed=tests/c");
        println!("cargo::rerun-if-changed=include");
    }
}
