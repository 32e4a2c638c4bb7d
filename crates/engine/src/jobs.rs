//! Runs a stage's jobs side by side.

/// Gives each worker a thread and its number, and returns their results in order.
pub fn run<W: Send, T: Send>(
    workers: impl Iterator<Item = W>,
    work: impl Fn(usize, W) -> T + Sync,
) -> Vec<T> {
    std::thread::scope(|scope| {
        let work = &work;
        let jobs: Vec<_> = workers
            .enumerate()
            .map(|(job, worker)| scope.spawn(move || work(job, worker)))
            .collect();
        let joined = jobs.into_iter().map(|job| job.join());
        joined
            .map(|result| result.unwrap_or_else(|panic| std::panic::resume_unwind(panic)))
            .collect()
    })
}
