//! Who waits for whom.

use std::collections::HashSet;

use ide99_workbench::Backend;

/// Each backend that blocks or waits, once, under its first blocker, with its depth.
pub(super) fn tree(backends: &[Backend]) -> Vec<(usize, &Backend)> {
    let waiters = |pid: i32| backends.iter().filter(move |other| other.blocked_by.contains(&pid));
    let roots = backends.iter().filter(|it| it.blocked_by.is_empty() && waiters(it.pid).next().is_some());
    // A deadlock has no root, and a prepared transaction has no backend.
    let unrooted = backends.iter().filter(|it| !it.blocked_by.is_empty());
    let mut stack: Vec<_> = roots.chain(unrooted).map(|backend| (0, backend)).rev().collect();
    let (mut rows, mut seen) = (Vec::new(), HashSet::new());
    while let Some((depth, backend)) = stack.pop() {
        if seen.insert(backend.pid) {
            rows.push((depth, backend));
            stack.extend(waiters(backend.pid).map(|waiter| (depth + 1, waiter)).rev());
        }
    }
    rows
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn chains_nest_and_a_deadlock_still_shows() {
        let waits: [(i32, &[i32]); 6] = [(3, &[2]), (2, &[1]), (1, &[]), (9, &[]), (7, &[8]), (8, &[7])];
        let backends =
            waits.map(|(pid, blocked_by)| Backend { pid, blocked_by: blocked_by.to_vec(), ..Backend::default() });
        let rows: Vec<_> = tree(&backends).into_iter().map(|(depth, backend)| (depth, backend.pid)).collect();
        assert_eq!(rows, [(0, 1), (1, 2), (2, 3), (0, 7), (1, 8)]);
    }
}
