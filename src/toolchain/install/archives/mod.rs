//! NVIDIA's redistributable archives: a toolkit with no conda client.
//!
//! Each update of a release has a manifest, which names an archive for each component and system.
//! An archive holds one folder, and those folders laid over each other are a toolkit.

mod error;
mod http;
mod manifest;
mod mirror;
mod proxy;
mod target;
mod unpack;

use std::collections::BTreeSet;
use std::fs::File;
use std::io::{Seek, Write};
use std::path::{Path, PathBuf};

use sha2::{Digest, Sha256};

use super::advice::other_ways;
use super::source::{UNDER_LICENCE, Wanted, failed};
use crate::diagnostic::{IoContext, Result};
use crate::system::{Machine, Size};
use crate::util::files::Limit;
use crate::util::hash::Hash;
use crate::util::text::{self, Invalid};
use error::FetchError;
use http::{Absent, Download, Server};
use manifest::{Archive, Manifest};

/// No release has had more than five updates, and some numbers are skipped.
const LAST_UPDATE: u16 = 9;

/// Installs somewhere below the empty `folder`, and returns where.
pub fn fetch(machine: &Machine, wanted: &Wanted, folder: &Path) -> Result<PathBuf> {
    let (server, toolkit) = (Server::new(machine)?, folder.join("toolkit"));
    let mirror = &server.mirror;
    machine.progress.status(&format!("downloading {wanted} from {mirror}, {UNDER_LICENCE}"));
    machine.progress.begin("Reading the manifest", 0);
    let installed = choose(&server, wanted).and_then(|archives| {
        archives.iter().try_for_each(|archive| {
            let file = download(&server, archive, folder)?;
            machine.progress.begin(&format!("Unpacking {}", archive.component), 0);
            unpack::unpack(file, archive, &toolkit)
        })
    });
    machine.progress.end();
    match installed {
        Ok(()) => Ok(toolkit),
        Err(FetchError::Local(error)) => Err(error),
        Err(FetchError::Source(cause) | FetchError::Transient(cause)) => {
            let finding = failed(wanted, cause.problem).details(other_ways(machine, wanted));
            Err(finding.help(cause.help).into())
        }
    }
}

/// The archives of the newest update whose compiler satisfies the pin.
fn choose(server: &Server, wanted: &Wanted) -> Result<Vec<Archive>, FetchError> {
    let platform = manifest::platform().map_err(FetchError::Source)?;
    let (release, mut others, mut absence) = (wanted.pin.release(), BTreeSet::new(), None);
    // Asking for each name works on any mirror, where a folder's listing would not.
    for update in (0..=LAST_UPDATE).rev() {
        let name = format!("redistrib_{release}.{update}.json");
        let answer = server.get(&name, read_manifest)?;
        let Ok(manifest) = answer else {
            absence = answer.err();
            continue;
        };
        match manifest.build_of(wanted.compiler) {
            Some(build) if wanted.pin.accepts(build) => {
                let named =
                    |it: Invalid| FetchError::new(format!("{name} {}", it.problem), it.help);
                return manifest
                    .archives(platform, wanted.compiler, &wanted.libraries)
                    .map_err(named);
            }
            other => others.extend(other),
        }
    }
    let (mirror, compiler) = (&server.mirror, wanted.compiler);
    if others.is_empty() {
        let answer = absence.map(|Absent(answer)| format!(" ({answer})")).unwrap_or_default();
        let problem =
            format!("{mirror} has no redistrib_{release}.N.json that lists {compiler}{answer}");
        let help =
            "check the version and that address; NVIDIA has archives of CUDA 11.4.2 and later";
        return Err(FetchError::new(problem, help));
    }
    let problem =
        format!("{mirror} has only {compiler} {} of CUDA {release}", text::join(others, ", "));
    let help = format!("`ptxbuild toolchain install {release}` takes the newest of those");
    Err(FetchError::new(problem, help))
}

fn read_manifest(body: &mut Download) -> Result<Manifest, FetchError> {
    let mut bytes = Vec::new();
    body.each_part(Size(Limit::CONFIG.bytes()), |part| {
        bytes.extend(part);
        Ok(())
    })?;
    Manifest::parse(&bytes).map_err(FetchError::Source)
}

/// A nameless file in `folder` that has the size and the hash which the manifest gives.
fn download(server: &Server, archive: &Archive, folder: &Path) -> Result<File, FetchError> {
    const STEP: u64 = 1 << 20;
    let save = |body: &mut Download| {
        let mut file = tempfile::tempfile_in(folder).cannot("write to", folder)?;
        let (mut hasher, mut received) = (Sha256::new(), 0);
        server.progress.begin("Downloading", archive.size.0.div_ceil(STEP));
        let unit = format!("MiB of {}", archive.component);
        body.each_part(archive.size, |part| {
            let before = received / STEP;
            received += part.len() as u64;
            server.progress.advance(received / STEP - before, &unit);
            hasher.update(part);
            file.write_all(part).cannot("write to", folder)
        })?;
        let (found, expected) = (Hash::from(hasher), archive.sha256);
        if found != expected {
            let problem = format!("its SHA-256 is {found}, but the manifest says {expected}");
            let help = "the server's copy is damaged, or something on the way changes it";
            return Err(FetchError::Transient(Invalid::new(problem, help)));
        }
        file.rewind().cannot("read from", folder)?;
        Ok(file)
    };
    server.get(&archive.path, save)?.map_err(|Absent(answer)| {
        let help = "a mirror needs each archive at the path that its manifest gives";
        FetchError::new(format!("{}/{}: {answer}", server.mirror, archive.path), help)
    })
}
