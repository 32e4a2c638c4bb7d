//! Prints the catalog as the Go tables that the runtime interprets programs with.

use std::collections::BTreeSet;

use testwright_model::Api;

use crate::catalog::{Catalog, Form, Function, Kind, Type};
use crate::mock;
use crate::package::Listing;
use crate::source::{self, quote};

/// A stub counts as a step, so that a library that calls it for ever is stopped.
const STUB_STEP: &str = "s.calls = append(";

/// The support `tempFile` goes on like this, and the runtime has a quicker one.
const TEMP_FILE: &str = "path := filepath.Join(t.TempDir()";

/// The test that serves the host.
pub const SERVER: &str = "Test_testwright";

/// The whole file, less the imports that templates need. All its names start with `_`.
pub fn source(listing: &Listing, runtime: &str, catalog: &Catalog, api: &Api) -> String {
    let usable: Vec<usize> = api.usable_functions().map(|(id, _)| id.index()).collect();
    let thunks: String = usable.iter().map(|at| thunk(catalog, *at).1).collect();
    let mut supports = catalog.supports_of(&thunks);
    let patch = catalog.mocks.harness_patch();
    supports.entry(&catalog.mocks.patch).and_modify(|support| *support = &patch);
    let is_declared = |ty: &Type| {
        let is_present = |name| !catalog.supports.contains_key(name) || supports.contains_key(name);
        ty.nameable && source::names(&ty.name).all(is_present)
    };
    let mut dynamic: BTreeSet<_> = catalog.types.iter().flat_map(|ty| &ty.cases).collect();
    dynamic.extend(catalog.types.iter().flat_map(|ty| &ty.supertypes).map(|it| &it.ty));
    let types: String = (catalog.types.iter().enumerate())
        .map(|(at, ty)| type_entry(ty, (ty.literal || dynamic.contains(&at)) && is_declared(ty)))
        .collect();
    let functions: String =
        usable.iter().map(|at| function_entry(*at, &catalog.functions[*at])).collect();
    let supports: String = supports.into_values().collect();
    let supports = supports.replace(STUB_STEP, &format!("_tw.Tick(); {STUB_STEP}"));
    let supports =
        supports.replace(TEMP_FILE, &format!("return _tw.TempFile(content)\n{TEMP_FILE}"));
    let [package, module] = [&listing.import_path, &listing.module.path].map(|path| quote(path));
    let [folder, root] =
        [&listing.dir, &listing.module.dir].map(|path| quote(&path.to_string_lossy()));
    let (name, error_type, sentinels) =
        (&listing.name, catalog.error_type, catalog.sentinels.join(", "));
    let runtime = quote(runtime);
    format!(
        "package {name}

        import _testing \"testing\"
        import _tw {runtime}

        func {SERVER}(*_testing.T) {{ _tw.Serve(&_subject) }}

        var _subject = _tw.Subject{{
            Package: {package}, Module: {module}, Folder: {folder}, Root: {root},
            ErrorType: {error_type}, Sentinels: func() []error {{ return []error{{{sentinels}}} }},
            Types: []_tw.Type{{\n{types}}},
            Functions: []_tw.Function{{\n{functions}}},
        }}

        {thunks}
        {supports}"
    )
}

/// The name and the source of the function that evaluates one template.
pub fn thunk(catalog: &Catalog, position: usize) -> (String, String) {
    let (function, name) = (&catalog.functions[position], format!("_call{position}"));
    if function.form == Form::Part {
        return (name, String::new());
    }
    let mut body = String::new();
    for (at, param) in function.params.iter().enumerate().filter(|(_, param)| !param.hidden) {
        let star = if param.pointer { "" } else { "*" };
        let name = &catalog.types[param.ty].name;
        body += &match (param.nullable, param.pointer) {
            (false, _) => format!("_{at} := {star}_slots[{at}].(*{name})\n"),
            (true, true) => format!("_{at}, _ := _slots[{at}].(*{name})\n"),
            (true, false) => format!(
                "var _{at} {name}\nif _slots[{at}] != nil {{ _{at} = *_slots[{at}].(*{name}) }}\n"
            ),
        };
    }
    body += &mock::requirements(function);
    let code = function.fill(|at| format!("_{at}"));
    if ["(t, ", "(t)", ", t)", ", t, ", "t.TempDir()", "t.Setenv("]
        .iter()
        .any(|usage| function.template.contains(usage))
    {
        body += if function.borrowed { "t := _tw.NewT()\n_ = t\n" } else { "t := _tw.T\n_ = t\n" };
    }
    let count = function.results.len() + usize::from(function.errs);
    let results: Vec<_> = (0..count).map(|at| format!("_result{at}")).collect();
    let mut slots: Vec<_> = results.iter().map(|result| format!("&{result}")).collect();
    match function.form {
        Form::Variable => slots.push(format!("&{code}")),
        Form::Assert => body += &format!("_result0, _ := {code}\n"),
        _ if count == 0 => body += &format!("{code}\n"),
        _ if function.loose || function.form == Form::Constant && !function.pointer => {
            body += &format!("var _result0 {} = {code}\n", catalog.types[function.value].name);
        }
        _ => body += &format!("{} := {code}\n", results.join(", ")),
    }
    let slots = slots.join(", ");
    let text = format!(
        "func {name}(_slots _tw.Slots) _tw.Slots {{\n{body}return _tw.Slots{{{slots}}}\n}}\n\n"
    );
    (name, text)
}

fn type_entry(ty: &Type, is_made: bool) -> String {
    let kind = if ty.kind == Kind::Tuple { Kind::Opaque } else { ty.kind };
    let mut entry = format!("{{Kind: _tw.Kind{kind:?}, Key: {}, Elem: {}", ty.key, ty.elem);
    entry +=
        &numbers("Parts", ty.fields.iter().map(|field| field.ty).chain(ty.cases.iter().copied()));
    entry += &numbers("Indices", ty.fields.iter().map(|field| field.index));
    entry += &numbers("Addressed", ty.supertypes.iter().filter(|it| it.pointer).map(|it| it.ty));
    if is_made || !ty.supertypes.is_empty() {
        entry += &format!(", Name: {}", quote(&ty.name));
    }
    if is_made {
        entry += &format!(", Nil: (*{})(nil)", ty.name);
    }
    entry + "},\n"
}

fn function_entry(position: usize, function: &Function) -> String {
    let mut entry = match function.form {
        Form::Part => format!("{position}: {{Part: {}", function.part),
        _ => format!("{position}: {{Call: _call{position}"),
    };
    let params = function.params.iter();
    entry += &numbers("Params", params.clone().map(|param| param.ty));
    entry += &numbers(
        "Changes",
        params.enumerate().filter(|(_, param)| param.changes).map(|(at, _)| at),
    );
    let variable = (function.form == Form::Variable).then_some(function.value);
    entry += &numbers("Results", function.results.iter().copied().chain(variable));
    let Function { errs, pointer, nilable, hollow, stub, .. } = *function;
    let flags = [
        ("Errs", errs),
        ("Pointer", pointer),
        ("Nilable", nilable),
        ("Hollow", hollow),
        ("Stub", stub),
        ("Exits", function.exits),
    ];
    entry.extend(
        flags.iter().filter(|(_, is_set)| *is_set).map(|(name, _)| format!(", {name}: true")),
    );
    entry + "},\n"
}

fn numbers(field: &str, numbers: impl Iterator<Item = usize>) -> String {
    let texts: Vec<_> = numbers.map(|number| number.to_string()).collect();
    if texts.is_empty() {
        String::new()
    } else {
        format!(", {field}: []int{{{}}}", texts.join(", "))
    }
}
