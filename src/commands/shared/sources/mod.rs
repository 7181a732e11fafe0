//! A source with the project's headers that it includes, read without a preprocessor and without comments.

pub mod optix;
pub mod pairing;

use std::collections::BTreeSet;
use std::sync::Arc;

use crate::config::{RelPath, shell};
use crate::cuda::Library;
use crate::tools::includes::{self, Mention, identifiers};
use crate::util::syntax::PLAIN_C;
use crate::util::text;
use crate::util::tokens::{Token, Tokens};
use optix::is_optix_word;

pub struct Source {
    pub path: RelPath,
    /// The identifiers of the file itself.
    pub words: BTreeSet<String>,
    /// The words in the source's headers.
    pub header_words: BTreeSet<String>,
    /// Whether macros may make names that stand nowhere in the text.
    pub pastes_names: bool,
    /// Whether the text cannot tell its kernels' names: a macro pastes them, or a header is missing.
    pub hides_kernels: bool,
    /// Macros that a condition tests and no file defines outright.
    pub tested_macros: Vec<String>,
    /// Lists of include folders that find its headers, the likeliest first. Never empty.
    pub includes: Vec<Vec<RelPath>>,
    /// Whether it calls `assert`, and does not only include its header.
    pub asserts: bool,
    /// The toolkit's libraries whose headers it includes.
    pub libraries: Vec<Library>,
    /// Whether it includes OptiX's header, and no folder has that.
    pub lacks_optix: bool,
    /// Whether it defines `main`, under no condition.
    pub is_program: bool,
    pub headers: BTreeSet<RelPath>,
}

/// Where to look for a header that the folders so far do not have.
#[derive(Clone, Copy)]
struct HeaderGuess {
    /// `<name>` is usually the system's, even if the project has a file of that name.
    takes_angled: bool,
    /// Which of several files of that name: 0 is the nearest.
    choice: usize,
}

/// The files that sources are read from: a folder's, or a commit's.
pub trait SourceTree {
    /// A file's text without its comments, or none if it cannot be read.
    fn code(&self, path: &RelPath) -> Arc<str>;

    fn is_file(&self, path: &RelPath) -> bool;

    /// The files that have this name.
    fn named(&self, name: &str) -> Vec<RelPath>;

    /// Where it lies, if links lead to it.
    fn real_folder(&self, folder: RelPath) -> RelPath {
        folder
    }

    /// The header folders that hold for every source.
    fn given_folders(&self) -> Vec<RelPath> {
        Vec::new()
    }

    fn sdk_has(&self, _header: &str) -> bool {
        false
    }

    /// Whether a script seems to give `folder`, which is empty or ends in a slash, to `-I`.
    fn is_hinted(&self, _folder: &str) -> bool {
        false
    }

    fn is_excluded(&self, _path: &RelPath) -> bool {
        false
    }
}

pub struct SourceReader<'a>(pub &'a dyn SourceTree);

impl SourceReader<'_> {
    /// Those that it may read.
    pub fn headers(&self, source: &RelPath) -> BTreeSet<RelPath> {
        let guess = HeaderGuess { takes_angled: true, choice: 0 };
        self.follow(source, self.0.given_folders(), Some(guess)).1
    }

    pub fn read(&self, path: &RelPath) -> Source {
        let guesses = [(false, 0), (true, 0), (true, 1), (true, 2)]
            .map(|(takes_angled, choice)| HeaderGuess { takes_angled, choice });
        let found = guesses.map(|guess| self.follow(path, self.0.given_folders(), Some(guess)));
        let mut includes: Vec<_> = found.iter().map(|(folders, _)| folders.clone()).collect();
        includes.dedup();
        let own = &self.0.code(path);
        let of_headers = text::join(found[1].1.iter().map(|header| self.0.code(header)), "\n");
        let all = format!("{own}\n{of_headers}");
        let is_unread = |file_name: &str| found[1].1.iter().all(|it| it.file_name() != file_name);
        let mut quoted = includes::mentions(own).filter(|mention| mention.is_quoted);
        let lacks_header = quoted.any(|it| is_unread(RelPath::root().join(it.name).file_name()));
        let is_foreign = |name: &&str| {
            !self.0.sdk_has(name) && is_unread(name.rsplit('/').next().unwrap_or_default())
        };
        let foreign: Vec<&str> =
            includes::mentions(&all).map(|mention| mention.name).filter(is_foreign).collect();
        let libraries: BTreeSet<Library> =
            foreign.iter().filter_map(|name| Library::of_header(name)).collect();
        Source {
            asserts: calls_assert(&all),
            is_program: defines_main(own),
            libraries: libraries.into_iter().collect(),
            lacks_optix: foreign.contains(&"optix.h"),
            hides_kernels: pastes_kernel_name(&all)
                || (lacks_header && !all.contains("__global__")),
            path: path.clone(),
            words: identifiers(own).map(str::to_owned).collect(),
            header_words: identifiers(&of_headers).map(str::to_owned).collect(),
            pastes_names: own.contains("##") || of_headers.contains("##"),
            tested_macros: tested_macros(&all),
            includes,
            headers: found[0].1.clone(),
        }
    }

    /// Puts one list first for all the sources that it serves as well as their own, so that
    /// kernels.toml needs a single `include`.
    pub fn share_folders(&self, sources: &mut [Source], wanted: &BTreeSet<RelPath>) {
        let mut sources: Vec<_> =
            sources.iter_mut().filter(|source| wanted.contains(&source.path)).collect();
        let mut shared = Vec::new();
        for folder in sources.iter().flat_map(|source| &source.includes[0]) {
            if !shared.contains(folder) {
                shared.push(folder.clone());
            }
        }
        let headers = |source: &Source| self.follow(&source.path, shared.clone(), None).1;
        if sources.iter().all(|source| headers(source) == source.headers) {
            sources.retain(|source| source.includes[0] != shared);
            sources.iter_mut().for_each(|source| source.includes.insert(0, shared.clone()));
        }
    }

    /// The folders that `source` needs, and the headers that it then reads.
    fn follow(
        &self,
        source: &RelPath,
        mut folders: Vec<RelPath>,
        guess: Option<HeaderGuess>,
    ) -> (Vec<RelPath>, BTreeSet<RelPath>) {
        let (mut headers, mut pending) = (BTreeSet::new(), vec![source.clone()]);
        while let Some(file) = pending.pop() {
            let own_folder = self.0.real_folder(file.parent());
            for mention in includes::mentions(&self.0.code(&file)) {
                let beside = mention.is_quoted.then_some(&own_folder);
                let mut places =
                    beside.into_iter().chain(&folders).map(|folder| folder.join(mention.name));
                let header = places.find(|path| self.0.is_file(path)).or_else(|| {
                    let folder = self.folder_for(mention, source, guess?)?;
                    folders.push(folder.clone());
                    Some(folder.join(mention.name))
                });
                pending.extend(header.filter(|header| headers.insert(header.clone())));
            }
        }
        (folders, headers)
    }

    fn folder_for(
        &self,
        mention: Mention,
        source: &RelPath,
        guess: HeaderGuess,
    ) -> Option<RelPath> {
        if self.0.sdk_has(mention.name) {
            return None;
        }
        let name = RelPath::root().join(mention.name);
        let namesakes = self.0.named(name.file_name());
        let holders = namesakes.iter().filter_map(|header| {
            let folder = header.as_str().strip_suffix(name.as_str());
            let folder = folder.filter(|folder| folder.is_empty() || folder.ends_with('/'))?;
            let is_hinted = self.0.is_hinted(folder);
            let is_usable = shell::check_path(folder).is_ok()
                && (mention.is_quoted || is_hinted || guess.takes_angled);
            is_usable.then(|| {
                let is_excluded = self.0.is_excluded(header);
                (is_excluded, !is_hinted, distance(source, header), RelPath::root().join(folder))
            })
        });
        let holders: BTreeSet<_> = holders.collect();
        holders.iter().nth(guess.choice).or(holders.last()).map(|(.., folder)| folder.clone())
    }
}

impl Source {
    pub fn mentions(&self, word: &str) -> bool {
        self.words.contains(word) || self.header_words.contains(word)
    }

    /// Whether its text suggests kernels or callable programs. Only a compile can tell.
    pub fn seems_to_have_kernels(&self) -> bool {
        self.mentions("__global__") || self.words.iter().any(|word| is_optix_word(word))
    }

    /// Whether its macros could paste `name` together from its words.
    pub fn could_paste(&self, name: &str) -> bool {
        const LONGEST: usize = 256;
        if !self.pastes_names || name.len() > LONGEST {
            return false;
        }
        // Where a run of whole words can end.
        let mut ends = vec![0];
        for end in 1..=name.len() {
            let is_word =
                |&start: &usize| name.get(start..end).is_some_and(|word| self.mentions(word));
            if ends.iter().any(is_word) {
                ends.push(end);
            }
        }
        ends.last() == Some(&name.len())
    }
}

/// Steps up and down between two files' folders.
pub fn distance(from: &RelPath, to: &RelPath) -> usize {
    let [from, to] =
        [from, to].map(|path| path.as_str().split('/').rev().skip(1).collect::<Vec<_>>());
    let shared = from.iter().rev().zip(to.iter().rev()).take_while(|(a, b)| a == b).count();
    from.len() + to.len() - 2 * shared
}

fn defines_main(text: &str) -> bool {
    let (mut conditions, mut before) = (0_usize, [Token::Mark(b';'); 2]);
    Tokens::new(text.as_bytes(), &PLAIN_C).any(|token| {
        let last = before;
        before = [last[1], token];
        match (last, token) {
            ([_, Token::Mark(b'#')], Token::Word(b"if" | b"ifdef" | b"ifndef")) => conditions += 1,
            ([_, Token::Mark(b'#')], Token::Word(b"endif")) => {
                conditions = conditions.saturating_sub(1)
            }
            ([Token::Word(b"int" | b"auto"), Token::Word(b"main")], Token::Mark(b'(')) => {
                return conditions == 0;
            }
            _ => {}
        }
        false
    })
}

fn calls_assert(text: &str) -> bool {
    text.match_indices("assert").any(|(at, word)| {
        !text[..at].ends_with(|c: char| c.is_alphanumeric() || c == '_')
            && text[at + word.len()..].trim_start().starts_with('(')
    })
}

/// Whether a kernel's name is pasted from nothing but a macro's arguments, as in `a##b`.
fn pastes_kernel_name(text: &str) -> bool {
    let joined = text.replace("\\\r\n", " ").replace("\\\n", " ");
    joined.lines().any(|line| {
        let Some((head, kernel)) = line.split_once("__global__") else { return false };
        let name = kernel.split('(').next().unwrap_or_default();
        let is_argument = |word: &str| word == "void" || identifiers(head).any(|own| own == word);
        name.contains("##") && identifiers(name).all(is_argument)
    })
}

fn tested_macros(text: &str) -> Vec<String> {
    let (mut tested, mut defined) = (Vec::new(), BTreeSet::new());
    for line in text.lines().filter_map(|line| line.trim_start().strip_prefix('#')) {
        let mut words = identifiers(line.split("//").next().unwrap_or_default());
        match words.next() {
            Some("if" | "ifdef" | "ifndef" | "elif") if !line.contains("__has_") => {
                tested.extend(words)
            }
            Some("define") => defined.extend(words.next()),
            _ => {}
        }
    }
    // Names with a leading underscore are the compiler's.
    tested.retain(|name| {
        name.starts_with(char::is_alphabetic) && *name != "defined" && defined.insert(name)
    });
    tested.into_iter().map(str::to_owned).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_macros_that_are_left_to_the_command_line_are_candidates() {
        let text = "#ifndef GUARD\n#define GUARD\n#if defined(WIDE) && __CUDA_ARCH__ > 700 // NOTE\n#ifdef WIDE";
        assert_eq!(tested_macros(text), ["WIDE"]);
    }
}
