//! Finds the circles of uses among the children of each folder.

use std::collections::{BTreeMap, BTreeSet, VecDeque};

use super::source::{Library, Segments};

/// Stands among a folder's children for the items that the folder's own file defines.
const OWN_FILE: &str = "mod.rs";

/// For each child of one folder, the children that it uses, each with an example.
type Graph = BTreeMap<String, BTreeMap<String, String>>;

fn graphs(library: &Library) -> BTreeMap<Segments, Graph> {
    let mut graphs = BTreeMap::<Segments, Graph>::new();
    for user in library.modules.keys() {
        for (owner, item) in library.uses(user) {
            if owner == *user {
                continue;
            }
            let depth = user.iter().zip(&owner).take_while(|(a, b)| a == b).count();
            let child =
                |path: &Segments| path.get(depth).map_or(OWN_FILE, String::as_str).to_owned();
            let example = format!("{} uses {}::{item}", user.join("::"), owner.join("::"));
            let graph = graphs.entry(user[..depth].to_vec()).or_default();
            let used = graph.entry(child(user)).or_default();
            used.entry(child(&owner)).or_insert(example);
        }
    }
    graphs
}

/// The children on the shortest way from `start` back to itself, with `start` at both ends.
fn shortest_circle<'a>(graph: &'a Graph, start: &'a str) -> Option<Vec<&'a str>> {
    let (mut ways, mut seen) = (VecDeque::from([vec![start]]), BTreeSet::new());
    while let Some(way) = ways.pop_front() {
        for next in graph
            .get(way[way.len() - 1])
            .into_iter()
            .flat_map(BTreeMap::keys)
        {
            let longer = [&way[..], &[next.as_str()]].concat();
            if next == start {
                return Some(longer);
            }
            if seen.insert(next) {
                ways.push_back(longer);
            }
        }
    }
    None
}

/// Describes enough circles to name every child that is on one.
pub fn circles(library: &Library) -> Vec<String> {
    let mut found = Vec::new();
    for (folder, graph) in graphs(library) {
        let mut named = BTreeSet::new();
        for start in graph.keys() {
            if !named.contains(start.as_str())
                && let Some(circle) = shortest_circle(&graph, start)
            {
                let examples: Vec<_> = circle
                    .windows(2)
                    .map(|pair| graph[pair[0]][pair[1]].as_str())
                    .collect();
                found.push(format!(
                    "src/{}: {} ({})",
                    folder.join("/"),
                    circle.join(" -> "),
                    examples.join("; ")
                ));
                named.extend(circle);
            }
        }
    }
    found
}
