//! CEL expressions that select devices. Each is parsed once, and evaluated once for each device.

use std::cell::{Cell, RefCell};
use std::collections::HashMap;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::rc::{Rc, Weak};
use std::sync::LazyLock;

use cel::common::ast::{
    CallExpr, ComprehensionExpr, EntryExpr, Expr, IdedExpr, ListExpr, LiteralValue, MapExpr,
    operators,
};
use cel::parser::Parser;
use cel::{Context, Value};
use k8s_openapi::api::resource::v1::DeviceSelector;
use kube::core::cel::KubeCelExt;
use regex::Regex;
use rustc_hash::FxHashMap;

use super::device::{Attribute, Device, Scalar};

/// As the API server has it.
const LONGEST: usize = 10 << 10;
/// Parsing recurses for each bracket and condition, with large frames, and for each operator of a chain.
const MOST_NESTED: usize = 16;
const LONGEST_CHAIN: usize = 64;
/// In operations for one device. Every pod waits while they are made, so it is far below what the API server allows.
const MOST_COSTLY: usize = 4096;
/// What a loop over a device's attributes, or the like, is reckoned at.
const USUAL_ROUNDS: usize = 16;
/// Verdicts on devices of slices that have been replaced are dropped with all others, once there are this many.
const VERDICTS_KEPT: usize = 1 << 18;
/// Those that mean here what they mean to kube-scheduler. Operators come besides.
const FUNCTIONS: &str = "size contains startsWith endsWith matches find lowerAscii upperAscii trim split int uint double \
    string quantity isQuantity isInteger asInteger asApproximateFloat add sub semver isSemver major minor patch \
    compareTo isGreaterThan isLessThan hasValue value or orValue";

thread_local! {
    static LIBRARY: Context<'static> = Context::default().with_all();
    static IS_EVALUATING: Cell<bool> = const { Cell::new(false) };
}

/// Whether a panic on this thread now would come from a user's expression, and so be caught as that one's error.
pub fn is_evaluating_selector() -> bool {
    IS_EVALUATING.get()
}

/// The interpreter panics on some odd values, and any user can write an expression.
fn contained<T>(work: impl FnOnce() -> Result<T, String>) -> Result<T, String> {
    IS_EVALUATING.set(true);
    let result = catch_unwind(AssertUnwindSafe(work));
    IS_EVALUATING.set(false);
    result.unwrap_or_else(|_| Err("an operation on values of the wrong type".into()))
}

pub type Verdict = Result<bool, Rc<str>>;

pub struct Selector {
    /// The error names what is not evaluated.
    program: Result<IdedExpr, String>,
    verdicts: RefCell<FxHashMap<u64, Verdict>>,
}

#[derive(Default)]
pub struct Selectors {
    by_text: HashMap<String, Weak<Selector>>,
    sweep_at: usize,
}

impl Selectors {
    pub fn all_of(&mut self, stated: &Option<Vec<DeviceSelector>>) -> Vec<Rc<Selector>> {
        let texts = (stated.iter().flatten()).map(|it| it.cel.as_ref().map(|it| &*it.expression));
        texts.map(|it| self.share(it.unwrap_or_default())).collect()
    }

    fn share(&mut self, text: &str) -> Rc<Selector> {
        if let Some(known) = self.by_text.get(text).and_then(Weak::upgrade) {
            return known;
        }
        if self.by_text.len() >= self.sweep_at {
            self.by_text.retain(|_, it| it.strong_count() > 0);
            self.sweep_at = 2 * self.by_text.len() + 64;
        }
        let selector = Rc::new(Selector {
            program: contained(|| parse(text)),
            verdicts: RefCell::default(),
        });
        self.by_text.insert(text.into(), Rc::downgrade(&selector));
        selector
    }
}

impl Selector {
    pub fn refusal(&self) -> Option<&str> {
        self.program.as_ref().err().map(String::as_str)
    }

    pub fn judge(&self, device: &Device) -> Verdict {
        let mut verdicts = self.verdicts.borrow_mut();
        if verdicts.len() >= VERDICTS_KEPT {
            verdicts.clear();
        }
        let verdict = verdicts.entry(device.serial).or_insert_with(|| {
            let program = self.program.as_ref().map_err(|why| Rc::from(&**why))?;
            contained(|| evaluate(program, device))
                .map_err(|error| error.chars().take(200).collect::<String>().into())
        });
        verdict.clone()
    }
}

fn evaluate(program: &IdedExpr, device: &Device) -> Result<bool, String> {
    LIBRARY.with(|library| {
        let mut scope = library.new_inner_scope();
        scope.add_variable_from_value("device", value_of(device, library));
        match scope.resolve(program).map_err(|error| error.to_string())? {
            Value::Bool(matches) => Ok(matches),
            _ => Err("the result is neither true nor false".into()),
        }
    })
}

fn value_of(device: &Device, library: &Context<'_>) -> Value {
    let parsed = |function: &str, text: &str| {
        let parse = call(function, None, vec![literal(text)]);
        library.resolve(&parse).unwrap_or(Value::Null)
    };
    let scalar = |scalar: &Scalar| match scalar {
        Scalar::Bool(value) => Value::Bool(*value),
        Scalar::Int(value) => Value::Int(*value),
        Scalar::Text(text) => text.as_str().into(),
        Scalar::Version(text) => parsed("semver", text),
    };
    let attribute = |attribute: &Attribute| match &attribute.values[..] {
        [only] if !attribute.is_list => scalar(only),
        values => values.iter().map(scalar).collect::<Vec<_>>().into(),
    };
    let attributes = device.attributes.iter();
    let capacity = device.capacity.iter();
    Value::from(HashMap::from([
        ("driver", device.id.0.as_str().into()),
        (
            "attributes",
            by_domain(attributes.map(|(name, it)| (name, attribute(it)))),
        ),
        (
            "capacity",
            by_domain(capacity.map(|(name, it)| (name, parsed("quantity", it)))),
        ),
        (
            "allowMultipleAllocations",
            Value::Bool(device.refused == Some("allowMultipleAllocations")),
        ),
    ]))
}

fn by_domain<'a>(values: impl Iterator<Item = (&'a String, Value)>) -> Value {
    let mut domains: HashMap<&str, HashMap<&str, Value>> = HashMap::new();
    for (name, value) in values {
        let (domain, name) = name.split_once('/').unwrap_or_default();
        domains.entry(domain).or_default().insert(name, value);
    }
    domains.into()
}

fn parse(text: &str) -> Result<IdedExpr, String> {
    if text.len() > LONGEST || is_too_deep(text) {
        return Err("so long or deep an expression".into());
    }
    let parsed = Parser::new().enable_optional_syntax(true).parse(text);
    let mut program = parsed.map_err(|_| "a malformed expression")?;
    if adapt(&mut program)? > MOST_COSTLY {
        return Err("so many operations".into());
    }
    Ok(program)
}

/// Told from the text, since the parser would run out of stack before it could tell.
fn is_too_deep(text: &str) -> bool {
    static QUOTED: LazyLock<Option<Regex>> = LazyLock::new(|| {
        let raw = r#"[rR](?:"""(?s:.)*?"""|'''(?s:.)*?'''|"[^"]*"|'[^']*')"#;
        let long = r#""""(?s:\\.|[^\\])*?"""|'''(?s:\\.|[^\\])*?'''"#;
        let short = r#""(?:\\.|[^"\\])*"|'(?:\\.|[^'\\])*'"#;
        Regex::new(&format!("//.*|{raw}|{long}|{short}")).ok()
    });
    let Some(quoted) = &*QUOTED else { return true };
    // How deep each open bracket was, and how long its chain.
    let (mut open, mut nested, mut chain) = (Vec::new(), 0, 0);
    // Of the question marks, those of conditions are left.
    let code = quoted
        .replace_all(text, "")
        .replace(".?", ".")
        .replace("[?", "[");
    for sign in code.replace("in", "=").bytes() {
        match sign {
            b'(' | b'[' | b'{' => {
                open.push((nested, chain + 1));
                (nested, chain) = (nested + 1, chain + 1);
            }
            b')' | b']' | b'}' => (nested, chain) = open.pop().unwrap_or_default(),
            b',' | b'&' | b'|' => chain = open.last().map_or(0, |(_, chain)| *chain),
            b'?' => nested += 1,
            b'+' | b'-' | b'*' | b'/' | b'%' | b'.' | b'<' | b'>' | b'=' | b'!' => chain += 1,
            _ => {}
        }
        if nested > MOST_NESTED || chain > LONGEST_CHAIN {
            return true;
        }
    }
    false
}

fn node(expr: Expr) -> IdedExpr {
    IdedExpr { id: 0, expr }
}

fn literal(text: &str) -> IdedExpr {
    node(Expr::Literal(LiteralValue::String(text.into())))
}

fn call(function: &str, target: Option<IdedExpr>, args: Vec<IdedExpr>) -> IdedExpr {
    node(Expr::Call(CallExpr {
        func_name: function.into(),
        target: target.map(Box::new),
        args,
    }))
}

/// Rewrites what Kubernetes adds to CEL in terms that the interpreter has, and refuses the rest. Returns about how many
/// operations it takes.
fn adapt(whole: &mut IdedExpr) -> Result<usize, String> {
    if let Some(rewritten) = rewrite(&mut whole.expr) {
        *whole = rewritten;
    }
    let mut cost = 1_usize;
    let parts: Vec<&mut IdedExpr> = match &mut whole.expr {
        Expr::Call(it) => {
            let name = &it.func_name;
            if name.starts_with(char::is_alphabetic) && !FUNCTIONS.split(' ').any(|it| it == name) {
                return Err(format!("the function {name}"));
            }
            let target = it.target.as_deref_mut();
            target.into_iter().chain(&mut it.args).collect()
        }
        Expr::Comprehension(it) => {
            let range = adapt(&mut it.iter_range)?;
            let rounds = match &it.iter_range.expr {
                Expr::List(list) => list.elements.len(),
                _ => USUAL_ROUNDS.max(range),
            };
            let each = adapt(&mut it.loop_cond)?.saturating_add(adapt(&mut it.loop_step)?);
            cost = each.saturating_mul(rounds).saturating_add(range);
            vec![&mut it.accu_init, &mut it.result]
        }
        Expr::List(list) => list.elements.iter_mut().collect(),
        Expr::Map(map) => (map.entries.iter_mut())
            .flat_map(|entry| match &mut entry.expr {
                EntryExpr::MapEntry(it) => vec![&mut it.key, &mut it.value],
                EntryExpr::StructField(it) => vec![&mut it.value],
            })
            .collect(),
        Expr::Select(select) => vec![&mut *select.operand],
        Expr::Ident(_) | Expr::Literal(_) => Vec::new(),
        Expr::Struct(_) | Expr::Unspecified => return Err("a message".into()),
    };
    (parts.into_iter()).try_fold(cost, |cost, part| Ok(cost.saturating_add(adapt(part)?)))
}

fn rewrite(expr: &mut Expr) -> Option<IdedExpr> {
    use std::mem::take;
    let it = match expr {
        Expr::Select(select) if !select.test => {
            return Some(index(take(&mut *select.operand), literal(&select.field)));
        }
        Expr::Call(it) => it,
        _ => return None,
    };
    match (it.func_name.as_str(), &mut it.args[..]) {
        (operators::INDEX, [map, key]) => Some(index(take(map), take(key))),
        (operators::OPT_SELECT, args) => Some(call(operators::OPT_INDEX, None, args.to_vec())),
        // `cel.bind` is a loop over nothing, whose accumulator is the variable.
        ("bind", [name, value, result]) => {
            let Expr::Ident(name) = &name.expr else {
                return None;
            };
            Some(node(Expr::Comprehension(Box::new(ComprehensionExpr {
                iter_range: node(Expr::List(ListExpr::new(Vec::new()))),
                iter_var: String::new(),
                iter_var2: None,
                accu_var: name.clone(),
                accu_init: take(value),
                loop_cond: literal(""),
                loop_step: literal(""),
                result: take(result),
            }))))
        }
        _ => None,
    }
}

/// A domain of which a device has no attribute or capacity is empty, and not missing.
fn index(map: IdedExpr, key: IdedExpr) -> IdedExpr {
    let is_by_domain = matches!(&map.expr, Expr::Select(it)
        if matches!(&*it.field, "attributes" | "capacity") && it.operand.expr == Expr::Ident("device".into()));
    if !is_by_domain {
        return call(operators::INDEX, None, vec![map, key]);
    }
    let found = call(operators::OPT_INDEX, None, vec![map, key]);
    call(
        "orValue",
        Some(found),
        vec![node(Expr::Map(MapExpr::default()))],
    )
}
