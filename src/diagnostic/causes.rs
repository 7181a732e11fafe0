//! Sorts what compilers said by cause, so that an error in a shared header is told once.

use std::collections::HashMap;

use super::Finding;

/// Lines of detail, and the files that they are about.
pub struct Cause<'a> {
    pub lines: Vec<&'a str>,
    pub paths: Vec<&'a str>,
}

/// `findings` have one headline.
pub fn of<'a>(findings: &[&'a Finding]) -> Vec<Cause<'a>> {
    let path = |finding: &'a Finding| finding.path().unwrap_or_default();
    let whole =
        |finding: &'a Finding| finding.details.iter().map(String::as_str).collect::<Vec<_>>();
    let messages: Vec<Vec<Vec<&str>>> = findings.iter().map(|finding| messages(finding)).collect();
    let mut tellers: HashMap<&[&str], Vec<&str>> = HashMap::new();
    for (finding, own) in findings.iter().zip(&messages) {
        for message in own {
            let paths = tellers.entry(message).or_default();
            paths.extend(Some(path(finding)).filter(|path| paths.last() != Some(path)));
        }
    }
    let mut causes: Vec<Cause> = Vec::new();
    let (mut by_paths, mut by_lines) = (HashMap::new(), HashMap::new());
    let is_shared = |message: &Vec<&str>| tellers[&message[..]].len() > 1;
    let shares: Vec<bool> = messages.iter().map(|own| own.iter().any(is_shared)).collect();
    for ((finding, own), shares) in findings.iter().zip(&messages).zip(shares) {
        if !shares {
            let place = *by_lines.entry(whole(finding)).or_insert(causes.len());
            match causes.get_mut(place) {
                Some(cause) => cause.paths.push(path(finding)),
                None => causes.push(Cause { lines: whole(finding), paths: vec![path(finding)] }),
            }
            continue;
        }
        for message in own {
            let Some(paths) = tellers.remove(&message[..]) else { continue };
            let place = *by_paths.entry(paths.clone()).or_insert(causes.len());
            match causes.get_mut(place) {
                Some(cause) => cause.lines.extend(message),
                None => causes.push(Cause { lines: message.clone(), paths }),
            }
        }
    }
    causes
}

/// A compiler's messages, each with the indented lines that follow it. Lines that only say which
/// source was compiled, such as `1 error detected in the compilation of "a.cu"`, are left out.
fn messages(finding: &Finding) -> Vec<Vec<&str>> {
    let Some(source) = &finding.source else { return Vec::new() };
    let is_located =
        |line: &str| line.strip_prefix(source).is_some_and(|rest| rest.starts_with(['(', ':']));
    // `a.cuh` is no mention of `a.cu`.
    let mentions = |line: &str| {
        line.split(source.as_str()).skip(1).any(|rest| !rest.starts_with(char::is_alphanumeric))
    };
    let mut messages: Vec<Vec<&str>> = Vec::new();
    for line in finding.details.iter().filter(|line| is_located(line) || !mentions(line)) {
        let continues = line.is_empty() || line.starts_with(char::is_whitespace);
        match messages.last_mut() {
            Some(message) if continues => message.push(line),
            _ => messages.push(vec![line]),
        }
    }
    messages
}
