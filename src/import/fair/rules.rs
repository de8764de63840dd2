//! `<queuePlacementPolicy>`, and the two switches that stand in for it.

use crate::api::{PlacementRule, QueueChoice, RuleName, full_path};
use crate::import::model::{checked_path, choice, reject, rule};
use crate::import::notes::{Error, Kind, Notes};
use crate::import::properties::{FAIR_PREFIX, Properties};
use crate::import::values::Setting;
use crate::import::xml::Element;

const NESTED: &str = "nestedUserQueue";
const NAMES: [(&str, RuleName); 7] = [
    ("specified", RuleName::Specified),
    ("user", RuleName::User),
    ("primaryGroup", RuleName::PrimaryGroup),
    (
        "secondaryGroupExistingQueue",
        RuleName::SecondaryGroupExistingQueue,
    ),
    (NESTED, RuleName::User),
    ("default", RuleName::Default),
    ("reject", RuleName::Reject),
];

pub fn read(
    policy: Option<&Element>,
    properties: &mut Properties,
    notes: &mut Notes,
) -> Result<Vec<PlacementRule>, Error> {
    let switches = ["allow-undeclared-pools", "user-as-default-queue"]
        .map(|name| format!("{FAIR_PREFIX}{name}"));
    if let Some(policy) = policy {
        let rules = from_policy(policy, notes)?;
        if !rules.is_empty() {
            for setting in switches.iter().filter_map(|name| properties.take(name)) {
                setting.note(Kind::Ignored, "<queuePlacementPolicy> overrides it", notes);
            }
            return Ok(rules);
        }
        notes.add(
            Kind::Ignored,
            &policy.place,
            "<queuePlacementPolicy> has no rules",
        );
    }
    let [create, by_user] =
        switches.map(|name| properties.take_switch(&name, notes).unwrap_or(true));
    let mut rules = vec![rule(choice(RuleName::Specified, create))];
    if by_user {
        rules.push(rule(choice(RuleName::User, create)));
    }
    if !by_user || !create {
        rules.push(rule(choice(RuleName::Default, true)));
    }
    Ok(rules)
}

fn from_policy(policy: &Element, notes: &mut Notes) -> Result<Vec<PlacementRule>, Error> {
    let mut rules = Vec::new();
    let mut terminal = None;
    for element in rule_elements(policy, notes) {
        let rule = read_rule(element, notes)?;
        match terminal {
            Some(place) => {
                let message = format!(
                    "the rule can never be reached past the one at {place}; today's Hadoop refuses it"
                );
                notes.add(Kind::Ignored, &element.place, message);
            }
            None if is_terminal(&rule.choice) && rule.parent.as_ref().is_none_or(is_terminal) => {
                terminal = Some(&element.place);
            }
            None => {}
        }
        rules.push(rule);
    }
    if terminal.is_none() && !rules.is_empty() {
        let message = "an application could pass the last rule, which today's Hadoop refuses; reject is added";
        notes.add(Kind::Legacy, &policy.place, message);
        rules.push(reject());
    }
    Ok(rules)
}

fn is_terminal(choice: &QueueChoice) -> bool {
    !matches!(
        choice.name,
        RuleName::Specified | RuleName::SecondaryGroupExistingQueue
    ) && choice.create != Some(false)
}

fn rule_elements<'a>(parent: &'a Element, notes: &mut Notes) -> Vec<&'a Element> {
    let (rules, others): (Vec<_>, Vec<_>) = parent
        .children
        .iter()
        .partition(|child| child.name.eq_ignore_ascii_case("rule"));
    for other in others.iter() {
        other.note_unknown(&["rule"], notes);
    }
    rules
}

fn read_rule(element: &Element, notes: &mut Notes) -> Result<PlacementRule, Error> {
    let mut rule = rule(read_choice(element, notes)?);
    let mut inner = rule_elements(element, notes);
    if !matches!(
        rule.choice.name,
        RuleName::Specified | RuleName::Default | RuleName::Reject
    ) && let Some(outer) = inner.pop()
    {
        let parent = read_choice(outer, notes)?;
        if parent.name == RuleName::Reject || is_nested(outer) {
            return Err(outer
                .place
                .error("this rule cannot give a parent queue; write primaryGroup or default"));
        }
        inner.extend(rule_elements(outer, notes));
        rule.parent = Some(parent);
    }
    if is_nested(element) && rule.parent.is_none() {
        return Err(element.place.error(format!(
            "{NESTED} needs a <rule> inside it that gives the parent queue"
        )));
    }
    for unused in inner.iter() {
        unused.note_unknown(&[], notes);
    }
    Ok(rule)
}

fn is_nested(element: &Element) -> bool {
    element
        .attribute("name")
        .is_some_and(|name| name.eq_ignore_ascii_case(NESTED))
}

fn read_choice(element: &Element, notes: &mut Notes) -> Result<QueueChoice, Error> {
    let attribute = |name: &str| Setting {
        name: format!("the rule's {name}"),
        text: element.attribute(name).unwrap_or_default().into(),
        place: element.place.clone(),
    };
    let [name, create, queue] = ["name", "create", "queue"].map(attribute);
    let known = NAMES
        .iter()
        .find(|(known, _)| known.eq_ignore_ascii_case(name.value()));
    let (_, name) = known.ok_or_else(|| {
        name.bad(&format!(
            "one of {}",
            NAMES.map(|(name, _)| name).join(", ")
        ))
    })?;
    let mut choice = choice(*name, create.text.is_empty() || create.is_true(notes));
    if matches!(
        name,
        RuleName::Reject | RuleName::SecondaryGroupExistingQueue
    ) {
        choice.create = None;
    }
    if *name != RuleName::Default {
        element.note_other_attributes(&["name", "create"], notes);
        return Ok(choice);
    }
    element.note_other_attributes(&["name", "create", "queue"], notes);
    if !queue.text.is_empty() {
        choice.queue = Some(checked_path(full_path(queue.value()), &element.place)?);
    }
    Ok(choice)
}
