//! Prints `ferry.h`. Run it from the root of the repository, as `./dev header` does.

use std::error::Error;

fn main() -> Result<(), Box<dyn Error>> {
    cbindgen::Builder::new()
        .with_config(cbindgen::Config::from_file("cbindgen.toml")?)
        .with_src("src/ffi/mod.rs")
        .generate()?
        .write(std::io::stdout());
    Ok(())
}
