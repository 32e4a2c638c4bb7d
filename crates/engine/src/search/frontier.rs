//! Finds the reached regions that lie next to wanted, unreached ones in the same function.

use testwright_model::{Api, RegionId, Span};

use super::Archive;

pub struct Frontier {
    /// Pairs of regions that follow each other in the source of one function.
    neighbours: Vec<(RegionId, RegionId)>,
    pub regions: Vec<RegionId>,
}

impl Frontier {
    pub fn new(api: &Api, spans: &[Span]) -> Self {
        let mut items: Vec<&Span> = api.items.iter().map(|item| &item.span).collect();
        items.sort();
        let owner = |span: &Span| {
            let start = (&span.file, span.line, span.column);
            let after = items.partition_point(|item| (&item.file, item.line, item.column) <= start);
            after.checked_sub(1).filter(|&item| items[item].contains(span))
        };
        let mut order: Vec<usize> = (0..spans.len()).collect();
        order.sort_by_key(|&region| &spans[region]);
        let pairs = order.windows(2).filter(|pair| {
            let (first, second) = (&spans[pair[0]], &spans[pair[1]]);
            first.file == second.file && owner(first) == owner(second)
        });
        let neighbours =
            pairs.map(|pair| (RegionId::new(pair[0]), RegionId::new(pair[1]))).collect();
        Self { neighbours, regions: Vec::new() }
    }

    pub fn update(&mut self, archive: &Archive, wanted: &[bool]) {
        let reached = |region: RegionId| archive.cheapest[region.index()].is_some();
        let missing = |region: RegionId| !reached(region) && wanted[region.index()];
        let both_ways = self.neighbours.iter().flat_map(|&(a, b)| [(a, b), (b, a)]);
        self.regions.clear();
        self.regions.extend(both_ways.filter(|&(a, b)| reached(a) && missing(b)).map(|(a, _)| a));
    }
}
