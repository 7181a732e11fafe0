//! GPUs by name, as people write them and as `nvidia-smi` prints them.

use crate::util::text::is_among;

/// Models by compute capability, without their brands and variants.
const MODELS: &[(u16, &str)] = &[
    (37, "K80"),
    (50, "M10, GTX 745, GTX 750, GTX 850M, GTX 860M, GTX 950M, GTX 960M, GTX 850A, GTX 950A"),
    (50, "GTX 960A, 830M, 840M, 845M, 920MX, 930M, 930MX, 940M, 940MX, 945M, MX110, MX130"),
    (50, "GeForce 830A, GeForce 840A, GeForce 930A, GeForce 940A, GeForce 945A, NVS 810"),
    (50, "K620, K620M, K1200, K2200, K2200M, M500M, M520, M600M, M620, M1000M, M1200, M2000M"),
    (52, "M4, M6, M40, M60, GTX 950, GTX 960, GTX 965M, GTX 970, GTX 970M, GTX 980, GTX 980M"),
    (52, "GTX Titan X, M2000, M2200, M3000M, M4000, M4000M, M5000, M5000M, M5500, M6000"),
    (53, "TX1, Tegra X1, Jetson Nano"),
    (60, "P100, GP100"),
    (61, "P4, P6, P10, P40, GT 1010, GT 1030, GTX 1050, GTX 1060, GTX 1070, GTX 1080"),
    (61, "Titan X, Titan Xp, MX150, MX230, MX250, MX330, MX350"),
    (61, "P400, P500, P520, P600, P620, P1000, P2000, P2200, P3000, P3200, P4000, P4200"),
    (61, "P5000, P5200, P6000, P102-100, P104-100, P104-101, P106-090, P106-100"),
    (62, "TX2, TX2i, Tegra X2"),
    (70, "V100, GV100, Titan V, PG500-216, PG503-216"),
    (72, "Xavier"),
    (75, "T4, T10, T40, T400, T500, T550, T600, T1000, T1200, T2000, MX450, MX550, Titan RTX"),
    (75, "GTX 1630, GTX 1650, GTX 1660, RTX 2060, RTX 2070, RTX 2080"),
    (75, "Quadro RTX 3000, Quadro RTX 4000, Quadro RTX 5000, Quadro RTX 6000, Quadro RTX 8000"),
    (75, "GRID RTX 6000, GRID RTX 8000, CMP 30HX, CMP 40HX, CMP 50HX, DGX Display"),
    (75, "RTX T4, RTX T10, Matrox D-Series D2450, Matrox D-Series D2480"),
    (80, "A100, A30, A800, AX800, CMP 170HX, PG506-230, PG506-232, PG506-242, PG506-243"),
    (80, "PG509-210"),
    (86, "A2, A10, A10M, A16, A40, MX570, MX570 A, CMP 70HX, CMP 90HX"),
    (86, "RTX 2050, RTX 3050, RTX 3060, RTX 3070, RTX 3080, RTX 3090"),
    (86, "RTX A400, RTX A500, RTX A1000, RTX A2000, RTX A3000, RTX A4000, RTX A4500"),
    (86, "RTX A5000, RTX A5500, RTX A6000"),
    (87, "Orin"),
    (89, "L2, L4, L20, L40, RTX 3050 A, RTX 4050, RTX 4060, RTX 4070, RTX 4080, RTX 4090"),
    (89, "RTX 500 Ada, RTX 1000 Ada, RTX 2000 Ada, RTX 2000E Ada, RTX 3000 Ada, RTX 3500 Ada"),
    (89, "RTX 4000 Ada, RTX 4000 SFF Ada, RTX 4500 Ada, RTX 5000 Ada, RTX 5880 Ada, RTX 6000 Ada"),
    (90, "H100, H200, H20, H800, GH200"),
    (100, "B100, B200, GB200"),
    (103, "B300, GB300"),
    (110, "Thor, T4000, T5000"),
    (120, "RTX 5050, RTX 5060, RTX 5070, RTX 5080, RTX 5090, RTX 6000D"),
    (120, "RTX PRO 500, RTX PRO 1000, RTX PRO 2000, RTX PRO 3000, RTX PRO 4000, RTX PRO 4500"),
    (120, "RTX PRO 5000, RTX PRO 6000"),
    (121, "GB10, DGX Spark"),
];

/// Words that may stand before a model.
const BRANDS: &str = "nvidia geforce tesla quadro grid jetson agx igx";

/// Words that may follow a model and do not change its compute capability. `#` is a number.
const VARIANTS: &str = "ti super s g d e h l n p x ls dx xl xm xs v2 oem laptop mobile embedded gpu with \
    max q design generation blackwell pascal server workstation edition collectors jhh special \
    sff sxm sxm# pcie nvl nvl# cnx dgxs fhhl pg# lc ac dc active hbm hbm# hbm#e gb #gb #g #e \
    nano nx nvgpu mig me #q #c #cme #b #b#";

/// Gibibytes, as in `a100-80`.
const MEMORY_SIZES: &str = "10 11 12 16 20 24 32 40 48 64 80 84 94 96 141 144 180 192";

pub fn all() -> impl Iterator<Item = (u16, &'static str)> {
    MODELS.iter().flat_map(|&(number, names)| names.split(", ").map(move |name| (number, name)))
}

/// The compute capability of `4090` or `NVIDIA A100-SXM4-80GB`, if every word is understood.
pub fn find(name: &str) -> Option<u16> {
    let name = name.to_ascii_lowercase();
    let mut typed = name.as_str();
    loop {
        // The longest model wins: a GTX 960M is no GTX 960.
        let matches =
            all().filter_map(|(number, model)| Some((number, after_model(typed, model)?)));
        let best = matches.filter(|(_, rest)| is_variant(rest)).min_by_key(|(_, rest)| rest.len());
        if let Some((number, _)) = best {
            return Some(number);
        }
        typed = BRANDS.split(' ').find_map(|brand| after_words(typed, brand))?;
    }
}

fn is_gap(c: char) -> bool {
    !c.is_alphanumeric()
}

/// What follows `model` in `typed`. People leave out `RTX` and `GTX` before a number.
fn after_model<'a>(typed: &'a str, model: &str) -> Option<&'a str> {
    let model = model.to_ascii_lowercase();
    let short = model.strip_prefix("rtx ").or(model.strip_prefix("gtx "));
    let short = short.filter(|short| *short != "titan x");
    after_words(typed, &model).or_else(|| after_words(typed, short?))
}

/// What follows `words` in `typed`, however either is spaced: `RTX4090` is `rtx 4090`.
fn after_words<'a>(typed: &'a str, words: &str) -> Option<&'a str> {
    let runs = words.as_bytes().chunk_by(|a, b| {
        (a.is_ascii_digit() && b.is_ascii_digit())
            || (a.is_ascii_alphabetic() && b.is_ascii_alphabetic())
    });
    let mut rest = typed;
    for run in runs.filter(|run| run[0].is_ascii_alphanumeric()) {
        rest = rest.trim_start_matches(is_gap).strip_prefix(str::from_utf8(run).ok()?)?;
        if run[0].is_ascii_digit() && rest.starts_with(|c: char| c.is_ascii_digit()) {
            return None;
        }
    }
    Some(rest)
}

/// Whether `rest` only tells a model's board, memory or share. A number on its own does not:
/// it may be a driver, or another GPU.
fn is_variant(rest: &str) -> bool {
    let mut chunks = rest.split_whitespace().peekable();
    let mut is_joined = !rest.starts_with(char::is_whitespace);
    while let Some(chunk) = chunks.next() {
        let mut previous = "";
        for word in chunk.split(is_gap).filter(|word| !word.is_empty()) {
            let is_known = if word.bytes().all(|byte| byte.is_ascii_digit()) {
                // A virtual GPU's name ends in its slices and its memory: `-1-10C`.
                let is_share = word.len() == 1 || previous.len() == 1;
                let is_size = is_share || is_among(word, MEMORY_SIZES);
                previous.starts_with("pg")
                    || chunks.peek() == Some(&"gb")
                    || (is_joined && !chunk.contains('.') && is_size)
            } else {
                // `-4A` is a share of a virtual GPU, and `90a` an architecture.
                let shape = shape(word);
                is_among(&shape, VARIANTS)
                    || is_among(word, VARIANTS)
                    || is_among(word, BRANDS)
                    || (is_joined && shape == "#a")
            };
            if !is_known {
                return false;
            }
            (previous, is_joined) = (word, true);
        }
        is_joined = false;
    }
    true
}

/// `word` with `#` for each run of digits.
fn shape(word: &str) -> String {
    let mut shape = String::new();
    for c in word.chars() {
        if !c.is_ascii_digit() {
            shape.push(c);
        } else if !shape.ends_with('#') {
            shape.push('#');
        }
    }
    shape
}
