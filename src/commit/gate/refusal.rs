//! A breaking change as a finding. `rebuild` and `diff` word it the same way.

use std::fmt::Display;

use crate::check::policy;
use crate::diagnostic::{Code, Finding};
use crate::ptx::{Change, Entry, Shape, Signature, names};

pub fn refusal(path: &dyn Display, change: &Change) -> Finding {
    let (code, predicate) = match change {
        Change::IsaRaised { old, new } => {
            (Code::IsaTooNew, format!("would rise from PTX ISA {old} to {new}"))
        }
        Change::Target { old, new } => {
            (Code::TargetMismatch, format!("would change its target from {old} to {new}"))
        }
        Change::Added(_) => (Code::EntryAdded, "would gain an entry point".into()),
        Change::Removed(_) => (Code::EntryRemoved, "would lose an entry point".into()),
        Change::Signature { .. } => {
            (Code::SignatureChanged, "would change the signature of an entry point".into())
        }
        Change::Variable { .. } => {
            (Code::VariableChanged, "would change a variable that its host fills or reads".into())
        }
    };
    to_accept(code, path, &predicate).details(what_changed(change))
}

pub(super) fn to_accept(code: Code, path: &dyn Display, predicate: &str) -> Finding {
    Finding::about(code, path, predicate).help(format!(
        "if that is meant, and its callers agree, run again with `--accept {}`; \
         `--accept-changes` accepts every kind",
        code.name()
    ))
}

/// In the terms of C++ where the types are known, and otherwise in those of PTX.
pub fn what_changed(change: &Change) -> Vec<String> {
    let spelled = |entry: &Entry| format!("{} {}", names::readable(&entry.name), entry.signature);
    let of = |name: &str, reasons: &[String]| -> Vec<String> {
        let name = names::without_parameters(name).unwrap_or_else(|| name.to_owned());
        reasons.iter().map(|reason| format!("{name}: {reason}")).collect()
    };
    match change {
        Change::IsaRaised { new, .. } => vec![policy::who_refuses(*new)],
        Change::Target { .. } => Vec::new(),
        Change::Added(entry) | Change::Removed(entry) => vec![spelled(entry)],
        Change::Signature { old, new, reasons } => {
            let mut lines = of(&new.name, reasons);
            if new.signature.needs_dynamic_shared && !old.signature.needs_dynamic_shared {
                lines.extend(of(
                    &new.name,
                    &["it needs dynamic shared memory now, which each launch must ask for"
                        .to_owned()],
                ));
            }
            let bounds = |entry: &Entry| match &entry.signature.bounds[..] {
                [] => "none".to_owned(),
                all => all.join(", "),
            };
            if old.signature.bounds != new.signature.bounds {
                lines.extend(of(
                    &new.name,
                    &[format!(
                        "its launch bounds were {}, and are {} now",
                        bounds(old),
                        bounds(new)
                    )],
                ));
            }
            let with_new_bounds =
                Signature { bounds: new.signature.bounds.clone(), ..old.signature.clone() };
            if reasons.is_empty() && !with_new_bounds.matches(&new.signature) {
                lines.push(format!("{} -> {}", spelled(old), new.signature));
            }
            lines
        }
        Change::Variable { name, reasons, .. } if !reasons.is_empty() => of(name, reasons),
        Change::Variable { name, old, new, .. } => {
            of(name, &[of_variable(old.as_ref(), new.as_ref())])
        }
    }
}

fn of_variable(old: Option<&Shape>, new: Option<&Shape>) -> String {
    let size = |shape: &Shape| shape.size().unwrap_or_default();
    match (old, new) {
        (_, None) => "it is gone".to_owned(),
        (None, Some(new)) => {
            format!("it is new, with {} bytes and no initial value but zero", size(new))
        }
        (Some(old), Some(new)) if old == new => "it has no initial value now but zero".to_owned(),
        (Some(old), Some(new)) if size(old) == size(new) => {
            format!("it was {old}, and is {new} now")
        }
        (Some(old), Some(new)) => {
            let verb = if size(new) > size(old) { "grew" } else { "shrank" };
            format!("it {verb} from {} to {} bytes", size(old), size(new))
        }
    }
}
