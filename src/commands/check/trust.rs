//! What `check` could not look at, and so takes on trust.

use std::fmt;

use crate::check::Status;
use crate::config::Roots;
use crate::graph::Artifact;
use crate::util::text;

#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord)]
pub enum Trust {
    /// With its variable.
    SdkHeader(String),
    AbsoluteHeader,
    ForeignHeaders,
    Frozen,
    Unassembled,
    Undescribed,
    PartlyDescribed,
    Lookup,
}

/// Each thing with a name that tells it from the others of its kind.
pub fn of(status: &Status, roots: &Roots) -> Vec<(Trust, String)> {
    let Some((record, interface)) = status.record.and_then(|it| Some((it, it.interface()?))) else {
        return Vec::new();
    };
    let mut trusted = Vec::new();
    for (path, _) in record.headers().filter(|(path, _)| !roots.reaches(path)) {
        let variable = path.in_sdk().filter(|_| !path.is_in_absolute_folder());
        let kind = variable.map_or(Trust::AbsoluteHeader, |it| Trust::SdkHeader(it.0.to_owned()));
        trusted.push((kind, path.to_string()));
    }
    let types = record.types.known();
    let gaps = types.iter().flat_map(|types| types.gaps.keys());
    trusted.extend(gaps.map(|name| (Trust::Undescribed, name.clone())));
    let is_partial = types.is_some_and(|types| types.are_partial(interface));
    let of_file = [
        (Trust::ForeignHeaders, record.has_foreign_headers()),
        (Trust::Frozen, matches!(status.artifact, Artifact::Frozen(_))),
        (Trust::Unassembled, !record.is_assembled()),
        (Trust::PartlyDescribed, is_partial),
    ];
    let holding = of_file.into_iter().filter(|(_, holds)| *holds);
    trusted.extend(holding.map(|(kind, _)| (kind, record.path.to_string())));
    trusted
}

impl Trust {
    /// `2 headers under the unset OPTIX_ROOT`
    pub fn describe(&self, count: usize) -> String {
        let (noun, rest) = match self {
            Self::SdkHeader(variable) => ("header", &*format!(" under the unset {variable}")),
            Self::AbsoluteHeader => ("header", " in an absolute folder that is not here"),
            Self::ForeignHeaders => ("file", " with unhashed headers"),
            Self::Frozen => ("frozen file", ""),
            Self::Unassembled => ("file", " that ptxas has not judged"),
            Self::Undescribed => ("type", " that cannot be described"),
            Self::PartlyDescribed => ("file", " whose types are recorded in part"),
            Self::Lookup => ("lookup", " that cannot be followed"),
        };
        text::count(count, noun) + rest
    }
}

/// Its `kind` in JSON.
impl fmt::Display for Trust {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::SdkHeader(_) => "sdk-header",
            Self::AbsoluteHeader => "absolute-header",
            Self::ForeignHeaders => "foreign-header",
            Self::Frozen => "frozen",
            Self::Unassembled => "unassembled",
            Self::Undescribed => "undescribed-type",
            Self::PartlyDescribed => "partial-types",
            Self::Lookup => "lookup",
        })
    }
}
