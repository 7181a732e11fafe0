//! Types, names and text as C# writes them.

use std::collections::HashSet;

use crate::config::{Bindings, RelPath};
use crate::host::bindings::code::{self, Code, put};
use crate::host::bindings::entry::Entry;
use crate::host::bindings::model::{Bound, BoundFile, Model};
use crate::host::bindings::names::{Case, Form, Identifiers, Scope};
use crate::host::bindings::scalars::names_of;
use crate::host::bindings::signatures::Signature;
use crate::types::Type;
use crate::util::text::{self, is_among};

pub const PASCAL: &[Form; 1] = &[(Case::Pascal, "")];

/// Only a namespace or a parameter can be one: all else begins with a capital.
const KEYWORDS: &str = "abstract as base bool break byte case catch char checked class const continue decimal
    default delegate do double else enum event explicit extern false finally fixed float for foreach goto if
    implicit in int interface internal is lock long namespace new null object operator out override params
    private protected public readonly ref return sbyte sealed short sizeof stackalloc static string struct switch
    this throw true try typeof uint ulong unchecked unsafe ushort using virtual void volatile while";

/// The types that the file or most programs use. Generic types collide with none of ours.
const TYPES: &str = "ArgumentException AttributeTargets AttributeUsage AttributeUsageAttribute Base64 Base64Attribute
    BFloat16 Bindings DevicePointer Dim3 Entry FieldOffset FieldOffsetAttribute
    Half IKernel ILauncher InlineArray InlineArrayAttribute Int128 Kernels LaunchConfig LayoutKind Layouts Match
    MethodImpl MethodImplAttribute MethodImplOptions ModuleFile ModuleFiles NotSupportedException Shipped
    AppContext StringComparison StructLayout
    StructLayoutAttribute System TLauncher UInt128 Unsafe UnscopedRef UnscopedRefAttribute
    Action Array Attribute Console Convert Enum Exception Math Object String Type ValueTuple ValueType";

const DEFAULT_NAMESPACE: &str = "Gpu";

const INHERITED: &str =
    "Equals Finalize GetHashCode GetType MemberwiseClone ReferenceEquals ToString";

pub struct CSharp<'a> {
    pub model: &'a Model<'a>,
    pub namespace: String,
    pub resources_symbol: String,
    /// The modifier of each type in the namespace.
    pub visibility: &'static str,
    pub classes: Identifiers,
    pub types: Identifiers,
    /// For the type of each entry once it is loaded, and for each untyped signature.
    pub kernels: Identifiers,
    members: Vec<Identifiers>,
}

/// The NuGet package defines it when it has made resources of what these bindings embed.
pub fn resources_symbol(bindings: &Bindings) -> String {
    let namespace = bindings.namespace.as_deref().unwrap_or(DEFAULT_NAMESPACE);
    format!("PTXBUILD_RESOURCES_{}", namespace.replace(|c: char| !c.is_ascii_alphanumeric(), "_"))
}

impl<'a> CSharp<'a> {
    pub fn new(bindings: &Bindings, model: &'a Model<'a>) -> Self {
        let modules = model.modules.iter().map(|module| &module.name);
        let classes = Identifiers::of(modules, &[(Case::Pascal, "Module")], |_| false);
        let mut taken: HashSet<&str> = classes.all().chain(TYPES.split_whitespace()).collect();
        let declared = model.declarations.values().map(|declaration| &declaration.name);
        let types = Identifiers::of(declared, PASCAL, |it| taken.contains(it));
        taken.extend(types.all());
        let entries = model.modules.iter().flat_map(|module| {
            module.entries.iter().map(|entry| entry.name.or_within(&module.name))
        });
        let entries = Vec::from_iter(entries);
        let names = entries.iter().chain(model.signatures.untyped.iter().map(|it| &it.name));
        let kernels = Identifiers::of(names, &[(Case::Pascal, "Kernel")], |it| taken.contains(it));
        let class_names = classes.all().collect();
        let members = model.modules.iter().map(|module| members(module, &class_names)).collect();
        let namespace = namespace(bindings.namespace.as_deref().unwrap_or(DEFAULT_NAMESPACE));
        let resources_symbol = resources_symbol(bindings);
        let visibility = if bindings.is_internal { "internal" } else { "public" };
        Self { model, namespace, resources_symbol, visibility, classes, types, kernels, members }
    }

    pub fn members(&self, module: &Bound) -> &Identifiers {
        &self.members[module.index]
    }

    pub fn kernel_type(&self, entry: &Entry) -> &str {
        self.kernels.get(&self.model.signature(entry).name)
    }

    /// The members for its bytes and for its path.
    pub fn file_names(&self, module: &Bound, file: &BoundFile) -> [&str; 2] {
        file.name.as_ref().map_or(["Ptx", "Path"], |name| self.members(module).forms(name))
    }

    pub fn qualified_file_names(&self, path: &RelPath) -> [String; 2] {
        let (module, file) = self.model.owner(path);
        self.file_names(module, file).map(|it| format!("{}.{it}", self.classes.get(&module.name)))
    }

    pub fn ty(&self, ty: &Type) -> String {
        match ty {
            Type::Void => "void".to_owned(),
            Type::Scalar(it) => names_of(*it).csharp.to_owned(),
            Type::Pointer(target) if **target == Type::Void => "DevicePointer".to_owned(),
            Type::Pointer(target) => format!("DevicePointer<{}>", self.ty(target)),
            Type::Array(element, length) => format!("Array{length}<{}>", self.ty(element)),
            Type::Named(key) => self.types.get(&self.model.declarations[key].name).to_owned(),
        }
    }
}

/// A member with the name of a class would hide that class.
fn members(module: &Bound, classes: &HashSet<&str>) -> Identifiers {
    let mut scope = Scope::default();
    module.entries.iter().for_each(|entry| scope.add(&entry.name, PASCAL));
    module.variables.iter().for_each(|variable| scope.add(&variable.name, PASCAL));
    module
        .binaries()
        .for_each(|name| scope.add(name, &[(Case::Pascal, ""), (Case::Pascal, "Path")]));
    let is_ours = |it: &str| is_among(it, "Bindings Files Kernels Path Ptx");
    scope.assign(|it| classes.contains(it) || is_among(it, INHERITED) || is_ours(it))
}

pub fn parameters(signature: &Signature) -> Identifiers {
    let is_reserved = |it: &str| is_among(it, KEYWORDS) || is_among(it, "launchConfig launcher");
    Identifiers::of(
        signature.parameters.iter().map(|it| &it.name),
        &[(Case::Camel, "")],
        is_reserved,
    )
}

/// Whether no member of the type `enclosing` may have this name.
pub fn is_reserved_in(enclosing: &str, identifier: &str) -> bool {
    identifier == enclosing || is_among(identifier, INHERITED)
}

fn namespace(name: &str) -> String {
    let escape = |part| if is_among(part, KEYWORDS) { format!("@{part}") } else { part.to_owned() };
    code::utf16_escaped(&text::join(name.split('.').map(escape), "."))
}

/// C# reads each escape that JSON has.
pub fn string(text: &str) -> String {
    code::utf16_escaped(&serde_json::Value::from(text).to_string())
}

/// Any text, as code in an XML comment.
pub fn quoted(text: &str) -> String {
    let text = code::printable(text, &[]);
    format!("<c>{}</c>", text.replace('&', "&amp;").replace('<', "&lt;").replace('>', "&gt;"))
}

/// Begins a declaration.
pub fn summary(code: &mut Code, xml: &str) {
    code.gap();
    put!(code, "/// <summary>{xml}</summary>");
}
