fn main() {
    // The tool that cuts the module follows the linker's relocations.
    if cfg!(feature = "split") {
        println!("cargo::rustc-link-arg-cdylib=--emit-relocs");
    }
}
