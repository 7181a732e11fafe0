//! What a developer environment says about its compiler. No I/O.

use std::path::PathBuf;

use serde::{Deserialize, Serialize};

use super::toolset::Toolset;
use crate::system::{Environment, Variables};
use crate::toolchain::layout;
use crate::util::text;

/// The variables that name Visual Studio's and the Windows SDK's own folders.
const ROOTS: [&str; 6] = [
    "VCToolsInstallDir",
    "VCINSTALLDIR",
    "VSINSTALLDIR",
    "WindowsSdkDir",
    "UniversalCRTSdkDir",
    "NETFXSDKDir",
];
const FACTS: [&str; 5] =
    ["VCToolsVersion", "VisualStudioVersion", "WindowsSDKVersion", "UCRTVersion", "Platform"];

/// All that nvcc gets of a developer environment. `CL`, `_CL_`, and folders that other programs
/// added to `INCLUDE` would change the PTX, and the rest of `PATH` may be too long for cmd.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Setup {
    pub path: Vec<PathBuf>,
    pub include: Vec<PathBuf>,
    pub others: Vec<(String, String)>,
}

/// The toolset that `environment` is set up for, if that both runs on x64 and builds for it.
pub fn toolset_of(environment: &Environment) -> Option<Toolset> {
    let is_x64 = |name| environment.get(name).is_some_and(|arch| arch.eq_ignore_ascii_case("x64"));
    let toolset = Toolset::at(&environment.path("VCToolsInstallDir")?)?;
    (is_x64("VSCMD_ARG_HOST_ARCH") && is_x64("VSCMD_ARG_TGT_ARCH")).then_some(toolset)
}

impl Setup {
    /// `None` unless `environment` is set up for exactly this toolset.
    pub fn read(environment: &Environment, toolset: &Toolset) -> Option<Self> {
        toolset_of(environment)
            .filter(|set_up| layout::is_same(&set_up.folder, &toolset.folder))?;
        let roots: Vec<PathBuf> = ROOTS.iter().filter_map(|name| environment.path(name)).collect();
        let own = |name| {
            let is_own =
                |folder: &PathBuf| roots.iter().any(|root| layout::below(folder, root).is_some());
            environment.paths(name).into_iter().filter(is_own)
        };
        let value = |name: &&str| Some((name.to_string(), environment.get(name)?.to_str()?.into()));
        let bin = toolset.compiler().parent()?.to_owned();
        Some(Self {
            // nvcc takes the first cl.exe that it finds.
            path: [bin].into_iter().chain(own("PATH")).collect(),
            include: own("INCLUDE").collect(),
            others: ROOTS.iter().chain(&FACTS).filter_map(value).collect(),
        })
    }
}

/// Reads what `set` prints under `cmd /u`, which is UTF-16 whatever the code page.
pub fn read_listing(bytes: &[u8]) -> Variables {
    let text = text::from_utf16(bytes, u16::from_le_bytes);
    let pairs = text.lines().filter_map(|line| line.split_once('='));
    pairs.map(|(name, value)| (name.into(), value.into())).collect()
}

#[cfg(test)]
mod tests {
    use std::path::Path;

    use super::*;

    const TOOLSET: &str = "/vs/VC/Tools/MSVC/14.44.35207";

    fn prompt(target: &str) -> Environment {
        let list = |folders: &[&str]| std::env::join_paths(folders).unwrap();
        let variables = [
            ("VSCMD_ARG_HOST_ARCH", "x64".into()),
            ("VSCMD_ARG_TGT_ARCH", target.into()),
            ("VCToolsInstallDir", format!("{TOOLSET}/").into()),
            ("VSINSTALLDIR", "/vs/".into()),
            ("WindowsSdkDir", "/kits/".into()),
            ("INCLUDE", list(&["/conda/include", "/vs/include", "/kits/ucrt", "/kits2"])),
            ("PATH", list(&["/other/compiler", "/vs/Common7"])),
            ("CL", "/DFAST".into()),
        ];
        Environment::new(variables.map(|(name, value)| (name.into(), value)).into(), "/".into())
    }

    #[test]
    fn only_what_visual_studio_set_is_kept() {
        let toolset = Toolset::at(Path::new(TOOLSET)).unwrap();
        let setup = Setup::read(&prompt("x64"), &toolset).unwrap();
        assert_eq!(setup.include, ["/vs/include", "/kits/ucrt"].map(Path::new));
        assert_eq!(setup.path, [toolset.compiler().parent().unwrap(), Path::new("/vs/Common7")]);
        assert!(setup.others.iter().all(|(name, _)| name != "CL"));
    }

    #[test]
    fn a_prompt_for_x86_or_for_another_toolset_is_not_used() {
        let other = Toolset::at(Path::new("/vs/VC/Tools/MSVC/14.50.35717")).unwrap();
        assert_eq!(Setup::read(&prompt("x64"), &other), None);
        assert_eq!(toolset_of(&prompt("x86")), None);
    }

    #[test]
    fn a_listing_keeps_accents_and_equals_signs() {
        let listing: Vec<u8> = "A=C:\\Zoë (x86)\r\nnoise\r\nB=x=1\r\n"
            .encode_utf16()
            .flat_map(u16::to_le_bytes)
            .collect();
        let expected = [("A".into(), r"C:\Zoë (x86)".into()), ("B".into(), "x=1".into())];
        assert_eq!(read_listing(&listing), expected);
    }
}
