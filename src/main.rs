use std::process::ExitCode;

// Reading a large catalog is mostly small allocations, at which the system allocator is slow.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

fn main() -> ExitCode {
    purport::run(std::env::args_os())
}
