//! The names that a module needs and does not define, so that only a link can load it.

use std::collections::{BTreeSet, HashMap, HashSet};

use memchr::memmem;

use super::Module;
use super::lexer::{Lexer, Token};
use super::outline::Outline;
use crate::util::text::is_among;

/// What ptxas, up to 13.5, leaves to the driver. It also leaves `vfprintf`, which the driver lacks.
const SUPPLIED: &str = "vprintf malloc free __assertfail __profile \
    cnpCtxSynchronize cnpDeviceGetAttribute cnpDeviceGetName cnpDeviceGetTotalMem cnpEventCreate \
    cnpEventDestroy cnpEventRecord cnpFuncGetAttribute cnpGetCacheConfig cnpGetDevice \
    cnpGetDeviceCount cnpGetLastError cnpGetLimit cnpGetParameterBuffer cnpGetParameterBufferV2 \
    cnpGetSharedMemConfig cnpLaunchDevice cnpLaunchDeviceV2 cnpSetLastError cnpStreamCreate \
    cnpStreamDestroy cnpStreamWaitEvent \
    cudaGraphLaunch cudaGraphSetConditional cudaGraphKernelNodeSetEnabled \
    cudaGraphKernelNodeSetGridDim cudaGraphKernelNodeSetParam cudaGraphKernelNodeUpdatesApply \
    cudaDeviceMemcpyAsync cudaDeviceMemcpyBatchAsync cudaResizeSharedMemory \
    cudaFabricOpErrorStatusCount cudaFabricOpErrorStatusGet \
    cudaSubgridScheduleManageWarpSpecializedWorkspaceAndDependencies \
    cudaSubgridSynchronousWorkspaceAdvanceWorkset \
    cudaSubgridSynchronousWorkspaceCompleteAndFetchWorkItem \
    cudaSubgridSynchronousWorkspaceGetWorksetUserData cudaSubgridSynchronousWorkspaceInitialize \
    cudaSubgridWarpSpecializedWorkspaceAdvanceWorkset \
    cudaSubgridWarpSpecializedWorkspaceCompleteWorkItem \
    cudaSubgridWarpSpecializedWorkspaceFetchWorkItem \
    cudaSubgridWarpSpecializedWorkspaceGetWorksetUserData \
    cudaSubgridWarpSpecializedWorkspaceInitialize \
    cudaSubgridWarpSpecializedWorkspaceWaitOnWorkItemDependencies";

/// The one family that ptxas itself takes by its prefix: the driver's own calls, which vary by release.
const SYSTEM_CALLS: &str = "__cuda_syscall_";

/// OptiX's headers call these from inline assembly, with no declaration.
const OPTIX_CALLS: [&str; 2] = ["_optix_", "_rt_"];

/// Whether the driver defines a function that a module only declares.
pub fn is_supplied_by_driver(name: &str) -> bool {
    name.starts_with(SYSTEM_CALLS) || is_among(name, SUPPLIED)
}

/// Whether `name` is one of the device runtime's, through which a kernel launches another.
pub fn is_device_runtime(name: &str) -> bool {
    let prefixes = ["__cudaCDP", "cudaLaunchDevice", "cudaGetParameterBuffer"];
    prefixes.iter().any(|prefix| name.starts_with(prefix))
}

/// The names that the module uses and does not define, sorted.
/// An OptiX program has none: OptiX links it, and the driver never sees it alone.
pub(super) fn undefined(text: &[u8], module: &Module, outline: &Outline) -> Vec<String> {
    let functions = module.functions.iter().map(|function| function.name.as_str());
    let defined: HashSet<&str> = functions.chain(outline.aliases.iter().copied()).collect();
    let mut undefined: BTreeSet<&str> = outline.extern_arrays.iter().map(Token::as_str).collect();
    // An `.extern` function does no harm until something uses it.
    let mut external = HashSet::new();
    for heading in &outline.headings {
        let name = heading.name.as_str();
        if !defined.contains(name) && !is_supplied_by_driver(name) {
            external.insert(name);
            if heading.needs_body {
                undefined.insert(name);
            }
        }
    }

    let declared: HashSet<&str> = outline.headings.iter().map(|each| each.name.as_str()).collect();
    let bodies = module.functions.iter().map(|function| &function.body);
    for range in bodies.chain(&outline.initialisers) {
        let code = &text[range.clone()];
        // Code is nearly all of a file, so it is read token by token only with something to look for.
        let undeclared = calls_outside(code, &declared);
        if external.is_empty() && undeclared.is_empty() {
            continue;
        }
        for token in Lexer::new(code) {
            if let Some(name) = undeclared.get(&token.start) {
                if OPTIX_CALLS.iter().any(|prefix| name.starts_with(prefix)) {
                    return Vec::new();
                }
                undefined.insert(name);
            } else if external.contains(token.as_str()) {
                undefined.insert(token.as_str());
            }
        }
    }
    undefined.into_iter().map(str::to_owned).collect()
}

/// What reads as a call of a name that is not `declared`, by where it starts. It may be a comment.
fn calls_outside<'a>(code: &'a [u8], declared: &HashSet<&str>) -> HashMap<usize, &'a str> {
    const LONGEST_CALL: usize = 4096;
    let mut calls = HashMap::new();
    for start in memmem::find_iter(code, b"call") {
        let tokens = Lexer::within(code, start..code.len().min(start + LONGEST_CALL));
        if let Some(name) = direct_callee(tokens).filter(|name| !declared.contains(name)) {
            calls.insert(start, name);
        }
    }
    calls
}

/// The `f` of `call (result), f, (arguments);`. A call through a register has one more operand.
fn direct_callee(mut tokens: Lexer<'_>) -> Option<&str> {
    let skip_list = |tokens: &mut Lexer| tokens.eat("(") && tokens.any(|token| token.is(")"));
    tokens.next().filter(|opcode| opcode.is("call") || opcode.is("call.uni"))?;
    if skip_list(&mut tokens) {
        tokens.eat(",");
    }
    let name = tokens.next().filter(Token::is_name)?;
    if tokens.eat(",") {
        skip_list(&mut tokens);
    }
    tokens.eat(";").then(|| name.as_str())
}
