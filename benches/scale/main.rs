//! `cargo bench -- [SECTION…] [--keep]` measures purport beside its baselines. See docs/performance.md.

mod dimensions;
mod jobs;
mod lake;
mod measure;
mod partitions;
mod site;
mod traces;

/// Each with whether it runs when none is named.
const SECTIONS: [(&str, fn(), bool); 14] = [
    ("daily", jobs::daily, true),
    ("asking", jobs::asking, true),
    ("outputs", jobs::outputs, true),
    ("dimensions", dimensions::all, true),
    ("views", jobs::views, true),
    ("sources", jobs::sources, true),
    ("traces", traces::queries, true),
    ("claims", jobs::claims, true),
    ("peers", jobs::peers, true),
    ("history", jobs::history, true),
    ("memory", jobs::memory, true),
    ("partitions", partitions::prove, true),
    ("growth", jobs::growth, true),
    ("million", jobs::million, false),
];

fn main() {
    let named: Vec<String> = std::env::args().skip(1).filter(|argument| !argument.starts_with('-')).collect();
    let known = SECTIONS.map(|(name, ..)| name);
    if let Some(unknown) = named.iter().find(|name| !known.contains(&name.as_str())) {
        eprintln!("there is no section `{unknown}`; the sections are {}", known.join(", "));
        std::process::exit(2);
    }
    for (name, section, by_default) in SECTIONS {
        if named.iter().any(|wanted| wanted == name) || (named.is_empty() && by_default) {
            section();
        }
    }
    let missed = measure::MISSED.load(std::sync::atomic::Ordering::Relaxed);
    if missed > 0 {
        eprintln!("\ntargets missed: {missed}");
        std::process::exit(1);
    }
}
