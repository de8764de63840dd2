//! Queue mappings, in the short form and in JSON, which become placement rules.

use std::collections::BTreeSet;

use serde::Deserialize;

use super::tree::{Creation, DeclaredQueue};
use crate::api::{Acl, DEFAULT_QUEUE, PlacementRule, QueueChoice, ROOT, RuleName, limits};
use crate::import::model::{check_count, checked_path, choice, fixed_choice, reject, rule};
use crate::import::notes::{Error, Kind, Notes};
use crate::import::properties::{CAPACITY_PREFIX, Properties};
use crate::import::values::{Setting, items};

/// One rule as `mapping-rule-json` has it. The short form is a special case.
#[derive(Default, Deserialize)]
#[serde(rename_all = "camelCase")]
struct Mapping {
    #[serde(rename = "type")]
    type_: String,
    matches: String,
    policy: String,
    parent_queue: Option<String>,
    custom_placement: Option<String>,
    value: Option<String>,
    fallback_result: Option<String>,
    create: Option<bool>,
}

#[derive(Deserialize)]
struct Mappings {
    rules: Vec<Mapping>,
}

pub fn read(
    root: &DeclaredQueue,
    properties: &mut Properties,
    notes: &mut Notes,
) -> Result<Vec<PlacementRule>, Error> {
    let key = |name: &str| format!("{CAPACITY_PREFIX}{name}");
    let overrides =
        properties.take_switch(&key("queue-mappings-override.enable"), notes) == Some(true);
    let format = properties.take(&key("mapping-rule-format"));
    let in_json = format.is_some_and(|format| format.value().eq_ignore_ascii_case("json"));
    let setting = properties.take(&key(if in_json {
        "mapping-rule-json"
    } else {
        "queue-mappings"
    }));
    let nodes = root.all();
    let open_parent = nodes
        .iter()
        .find(|node| node.creates == Some(Creation::Flexible));
    if let Some(parent) = open_parent {
        let message = format!(
            "an application may name a new queue below any parent, not only below {}",
            parent.path
        );
        notes.add(Kind::Approximated, &parent.place, message);
    }
    let specified = rule(choice(RuleName::Specified, open_parent.is_some()));
    note_short_names(&nodes, notes);

    let mut rules = Vec::new();
    if let Some(setting) = &setting {
        let mut translator = Translator {
            nodes: &nodes,
            setting,
            default: DEFAULT_QUEUE.into(),
            notes,
        };
        for mapping in if in_json {
            from_json(setting)?
        } else {
            from_short_form(setting)?
        } {
            rules.extend(translator.translate(&mapping)?);
            check_count(
                rules.len(),
                limits::PLACEMENT_RULES,
                "placement rules",
                &setting.place,
            )?;
        }
        let remark = "an application that names an unknown queue goes on to the next rule, where YARN refuses it";
        setting.note(Kind::Approximated, remark, notes);
    } else if open_parent.is_none() {
        return Ok(rules); // With no rules, kyarn places applications as the Capacity Scheduler does.
    }
    rules.insert(if overrides { rules.len() } else { 0 }, specified);
    rules.extend([rule(choice(RuleName::Default, false)), reject()]);
    Ok(rules)
}

fn note_short_names(nodes: &[&DeclaredQueue], notes: &mut Notes) {
    if let Some(leaf) = nodes
        .iter()
        .find(|node| !node.is_parent() && node.path.split('.').count() > 2)
    {
        let message = format!(
            "applications must name a queue by its path, such as {}, not by its last part",
            leaf.path
        );
        notes.add(Kind::Warning, &leaf.place, message);
    }
}

fn from_json(setting: &Setting) -> Result<Vec<Mapping>, Error> {
    let mappings: Result<Mappings, _> = serde_json::from_str(setting.value());
    Ok(mappings
        .map_err(|error| {
            setting
                .place
                .error(format!("{}: in its JSON, {error}", setting.name))
        })?
        .rules)
}

fn from_short_form(setting: &Setting) -> Result<Vec<Mapping>, Error> {
    let mapping = |item: &str| {
        let parts: Vec<_> = item
            .split(':')
            .map(str::trim)
            .filter(|part| !part.is_empty())
            .collect();
        let (type_, matches, target) = match parts[..] {
            ["u" | "U", "%user", target] => ("user", "*", target),
            ["u" | "U", user, target] => ("user", user, target),
            ["g" | "G", group, target] => ("group", group, target),
            _ => {
                let item = Setting {
                    text: item.into(),
                    ..setting.clone()
                };
                return Err(item.bad("u:USER:QUEUE or g:GROUP:QUEUE, with commas between them"));
            }
        };
        Ok(Mapping {
            type_: type_.into(),
            matches: matches.into(),
            policy: "custom".into(),
            custom_placement: Some(target.into()),
            fallback_result: Some("placeDefault".into()),
            ..Mapping::default()
        })
    };
    items(setting.value()).map(mapping).collect()
}

struct Translator<'a> {
    nodes: &'a [&'a DeclaredQueue],
    setting: &'a Setting,
    default: String,
    notes: &'a mut Notes,
}

impl Translator<'_> {
    fn translate(&mut self, mapping: &Mapping) -> Result<Vec<PlacementRule>, Error> {
        let names = vec![mapping.matches.clone()];
        let matching = match mapping.type_.to_lowercase().as_str() {
            "user" if mapping.matches == "*" => None,
            "user" => Some(Acl {
                users: names,
                ..Acl::default()
            }),
            "group" if mapping.matches != "*" => Some(Acl {
                groups: names,
                ..Acl::default()
            }),
            other => {
                return Ok(
                    self.unsupported(&format!("a match on the {other} {:?}", mapping.matches))
                );
            }
        };
        let (mut rules, is_certain) = match mapping.policy.to_lowercase().as_str() {
            "reject" => (vec![reject()], true),
            "setdefaultqueue" if matching.is_none() => {
                self.default = mapping
                    .value
                    .clone()
                    .unwrap_or_else(|| self.default.clone());
                (Vec::new(), true)
            }
            _ => match target(mapping) {
                Some(target) => self.rules_for(&target, mapping.create.unwrap_or(true))?,
                None => (
                    self.unsupported(&format!("the policy {:?}", mapping.policy)),
                    true,
                ),
            },
        };
        match mapping
            .fallback_result
            .as_deref()
            .map(str::to_lowercase)
            .filter(|_| !is_certain)
            .as_deref()
        {
            Some("placedefault") => rules.extend(self.rules_for("%default", false)?.0),
            Some("reject") => rules.push(reject()),
            _ => {}
        }
        Ok(rules
            .into_iter()
            .map(|rule| PlacementRule {
                matching: matching.clone(),
                ..rule
            })
            .collect())
    }

    /// The rules for a path with variables in it, and whether they need no fallback.
    fn rules_for(
        &mut self,
        target: &str,
        create: bool,
    ) -> Result<(Vec<PlacementRule>, bool), Error> {
        let target = target.replace("%default", &self.default);
        let (above, last) = target.rsplit_once('.').unwrap_or(("", &target));
        let makes = |node: &DeclaredQueue| create && node.creates.is_some();
        if !target.contains('%') {
            let (path, create) = match (self.find(&target), self.find(above)) {
                (Some(node), _) if !node.is_parent() => (node.path.clone(), false),
                (None, Some(parent)) if makes(parent) => (format!("{}.{last}", parent.path), true),
                _ => {
                    self.setting.note(
                        Kind::Warning,
                        format!("no one leaf queue is named {target}"),
                        self.notes,
                    );
                    return Ok((Vec::new(), false));
                }
            };
            return Ok((
                vec![rule(fixed_choice(
                    &checked_path(path, &self.setting.place)?,
                    create,
                ))],
                true,
            ));
        }
        let below = |parent: Option<QueueChoice>, create| {
            variable(last).map(|name| PlacementRule {
                parent,
                ..rule(choice(name, create))
            })
        };
        let below_node = |node: &DeclaredQueue, create| {
            below(
                (node.path != ROOT).then(|| fixed_choice(&node.path, false)),
                create,
            )
        };
        let rules: Option<Vec<_>> = if target == "%specified" {
            Some(vec![rule(choice(RuleName::Specified, false))])
        } else if let Some(outer) = variable(above.strip_prefix("root.").unwrap_or(above)) {
            let create = self.nodes.iter().any(|node| makes(node));
            below(Some(choice(outer, false)), create).map(|rule| vec![rule])
        } else if above.is_empty() {
            // YARN looks for a leaf of that name anywhere in the tree.
            let parents = self
                .nodes
                .iter()
                .filter(|node| node.children.iter().any(|child| !child.is_parent()));
            parents.map(|parent| below_node(parent, false)).collect()
        } else {
            self.find(above)
                .and_then(|parent| below_node(parent, makes(parent)))
                .map(|rule| vec![rule])
        };
        self.note_parents_in_the_way(rules.as_deref().unwrap_or_default());
        Ok(match rules {
            Some(rules) => (rules, false),
            None => (self.unsupported(&format!("the target {target:?}")), true),
        })
    }

    fn note_parents_in_the_way(&mut self, rules: &[PlacementRule]) {
        let by_name = rules
            .iter()
            .filter(|rule| rule.choice.name != RuleName::Specified);
        let above: BTreeSet<_> = by_name
            .filter_map(|rule| {
                rule.parent
                    .as_ref()
                    .map_or(Some(ROOT), |parent| parent.queue.as_deref())
            })
            .collect();
        let mut children = self
            .nodes
            .iter()
            .filter(|node| above.contains(&*node.path))
            .flat_map(|node| &node.children);
        if let Some(parent) = children.find(|child| child.is_parent()) {
            let remark = format!(
                "a user or group that has the name of a parent, such as {}, is refused, where YARN falls back",
                parent.path
            );
            self.setting.note(Kind::Approximated, remark, self.notes);
        }
    }

    /// A name may leave out the start of the path, if only one queue ends that way.
    fn find(&self, name: &str) -> Option<&DeclaredQueue> {
        let ending = format!(".{name}");
        let mut named = self
            .nodes
            .iter()
            .filter(|node| node.path == name || node.path.ends_with(&ending));
        named.next().filter(|_| named.next().is_none()).copied()
    }

    fn unsupported(&mut self, what: &str) -> Vec<PlacementRule> {
        self.setting.note(
            Kind::Unsupported,
            format!("no placement rule can express {what}"),
            self.notes,
        );
        Vec::new()
    }
}

fn target(mapping: &Mapping) -> Option<String> {
    let below = |name: &str| {
        mapping
            .parent_queue
            .as_ref()
            .map_or(name.into(), |parent| format!("{parent}.{name}"))
    };
    match mapping.policy.to_lowercase().as_str() {
        "custom" => mapping.custom_placement.clone(),
        "specified" => Some("%specified".into()),
        "defaultqueue" => Some("%default".into()),
        "user" => Some(below("%user")),
        "primarygroup" => Some(below("%primary_group")),
        "secondarygroup" => Some(below("%secondary_group")),
        "primarygroupuser" => Some(below("%primary_group.%user")),
        "secondarygroupuser" => Some(below("%secondary_group.%user")),
        _ => None,
    }
}

fn variable(name: &str) -> Option<RuleName> {
    match name {
        "%user" => Some(RuleName::User),
        "%primary_group" => Some(RuleName::PrimaryGroup),
        "%secondary_group" => Some(RuleName::SecondaryGroupExistingQueue),
        _ => None,
    }
}
