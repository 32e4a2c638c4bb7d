//! Processor time, as `/proc` accounts for it.

use std::fs;
use std::time::Duration;

/// The unit of times in `/proc`, on both supported architectures.
const TICK: Duration = Duration::from_millis(10);

/// The processor time used so far by this process and its descendants, running or reaped.
pub fn cpu_time() -> Duration {
    let processes: Vec<Process> = (fs::read_dir("/proc").into_iter().flatten().flatten())
        .filter_map(|entry| Process::read(entry.file_name().to_str()?.parse().ok()?))
        .collect();
    let mut family: Vec<&Process> =
        processes.iter().filter(|process| process.id == std::process::id()).collect();
    let mut total = Duration::ZERO;
    while let Some(member) = family.pop() {
        total += TICK * member.ticks;
        family.extend(processes.iter().filter(|process| process.parent == member.id));
    }
    total
}

struct Process {
    id: u32,
    parent: u32,
    /// User and system time, with that of reaped children.
    ticks: u32,
}

impl Process {
    fn read(id: u32) -> Option<Self> {
        let stat = fs::read(format!("/proc/{id}/stat")).ok()?;
        let stat = String::from_utf8_lossy(&stat);
        // The name before these fields may hold spaces and brackets of its own.
        let fields: Vec<&str> = stat.rsplit_once(')')?.1.split_whitespace().collect();
        let times = fields.get(11..15)?.iter().map(|field| field.parse::<u32>().ok());
        Some(Self { id, parent: fields[1].parse().ok()?, ticks: times.sum::<Option<u32>>()? })
    }
}
