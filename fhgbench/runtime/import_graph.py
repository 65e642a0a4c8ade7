"""Static analysis of imports: the source files, of fhgbench and of the user, that a module depends on."""

import ast
import site
import sys
import sysconfig
from collections.abc import Iterator
from functools import cache
from importlib.machinery import PathFinder
from pathlib import Path

SITE_DIRECTORIES = [Path(directory).resolve() for directory in [*site.getsitepackages(), site.getusersitepackages()]]
_LIBRARY_DIRECTORIES = [*SITE_DIRECTORIES, Path(sysconfig.get_path("stdlib")).resolve()]
_RUNTIME_DIRECTORY, _PACKAGE_DIRECTORY = Path(__file__).resolve().parents[:2]
_BLOCK_FIELDS = ("body", "orelse", "finalbody", "handlers", "cases")  # of statements that contain statements


@cache
def is_library_path(path: Path) -> bool:
    """Return whether `path` belongs to the standard library or to an installed package other than fhgbench."""
    return not path.is_relative_to(_PACKAGE_DIRECTORY) and any(map(path.is_relative_to, _LIBRARY_DIRECTORIES))


def find_source_dependencies(path: Path) -> set[Path]:
    """Return `path` and the non-library files that it imports transitively, without importing any of them."""
    dependencies = {path}
    unvisited = [path]
    while unvisited:
        new_paths = _find_imported_files(unvisited.pop()) - dependencies
        dependencies |= new_paths
        unvisited += new_paths
    return dependencies


def is_user_path(path: Path) -> bool:
    """Return whether `path` belongs neither to fhgbench nor to a library."""
    return not path.is_relative_to(_PACKAGE_DIRECTORY) and not is_library_path(path)


@cache
def find_imported_libraries(path: Path) -> frozenset[str]:
    """Return the top-level modules that `path` and its source dependencies import.

    The imports of `fhgbench.runtime` are omitted, because scheduling and caching do not affect results.
    """
    names: set[str] = set()
    for file in find_source_dependencies(path):
        for node in _parse_imports(file) if file.parent != _RUNTIME_DIRECTORY else ():
            if isinstance(node, ast.Import):
                names.update(alias.name for alias in node.names)
            elif node.module and not node.level:
                names.add(node.module)
    return frozenset(name.partition(".")[0] for name in names) - {"fhgbench"}


@cache
def _parse_imports(path: Path) -> list[ast.Import | ast.ImportFrom]:
    """Return the import statements of a non-library source file, at any depth."""
    if is_library_path(path) or path.suffix != ".py":
        return []
    imports, unvisited = [], list[ast.AST](ast.parse(path.read_bytes()).body)
    while unvisited:  # `ast.walk` would also visit every expression, which takes longer than parsing
        node = unvisited.pop()
        if isinstance(node, ast.Import | ast.ImportFrom):
            imports.append(node)
        for field in _BLOCK_FIELDS:
            unvisited += getattr(node, field, ())
    return imports


@cache
def _find_imported_files(path: Path) -> frozenset[Path]:
    """Return the non-library files that a source file imports directly."""
    files: set[Path] = set()
    is_builtin = path.is_relative_to(_PACKAGE_DIRECTORY)
    for node in _parse_imports(path):
        if is_builtin and not getattr(node, "level", 0):  # it imports no user's file, so sys.path is not searched
            prefix = f"{node.module}." if isinstance(node, ast.ImportFrom) else ""
            files.update(*(find_builtin_files(prefix + alias.name) for alias in node.names))
        elif isinstance(node, ast.Import):
            for alias in node.names:
                module_files = list(find_module_files(alias.name, None))
                files.update(module_files)
                # `import a.b` binds the name `a`, whose attributes may be lazy exports.
                module_name = alias.name if alias.asname else alias.name.partition(".")[0]
                if any(_read_lazy_exports(file.parent) for file in module_files):
                    for attribute in _find_accessed_attributes(path, alias.asname or module_name):
                        files.update(find_module_files(f"{module_name}.{attribute}", None))
        else:
            search_path = [str(path.parents[node.level - 1])] if node.level else None
            for alias in node.names:
                dotted_name = f"{node.module}.{alias.name}" if node.module else alias.name
                files.update(find_module_files(dotted_name, search_path))
    return frozenset(files)


def _find_accessed_attributes(path: Path, variable: str) -> set[str]:
    """Return the attributes read from `variable`. Any other use, such as `getattr`, gives the wildcard "*"."""
    nodes = list(ast.walk(ast.parse(path.read_bytes())))
    attribute_names = {node.value: node.attr for node in nodes if isinstance(node, ast.Attribute)}
    return {attribute_names.get(node, "*") for node in nodes if isinstance(node, ast.Name) and node.id == variable}


def find_module_files(dotted_name: str, search_path: list[str] | None) -> Iterator[Path]:
    """Yield the source file of each component of a dotted name. A `search_path` of None is `sys.path`."""
    for component in dotted_name.split("."):
        spec = PathFinder.find_spec(component, search_path)
        if spec is None:
            if search_path:
                yield from _find_lazy_export_files(component, Path(search_path[0]))
            return
        if spec.origin:
            file = _resolve_path(spec.origin)
            if is_library_path(file):
                return
            yield file
        if not spec.submodule_search_locations:
            return
        if spec.origin:
            search_path = [str(Path(spec.origin).parent)]
        else:  # a namespace package
            search_path = [str(Path(directory, component)) for directory in search_path or sys.path]


@cache
def find_builtin_files(dotted_name: str) -> tuple[Path, ...]:
    """Return the source file of each component of a dotted name in fhgbench, and nothing for any other name."""
    parent_name, _, component = dotted_name.rpartition(".")
    if not parent_name:
        return (_PACKAGE_DIRECTORY / "__init__.py",) if component == _PACKAGE_DIRECTORY.name else ()
    files = find_builtin_files(parent_name)
    if not files or files[-1].name != "__init__.py":
        return files
    return (*files, *find_module_files(component, [str(files[-1].parent)]))


@cache
def _resolve_path(file_name: str) -> Path:
    return Path(file_name).resolve()


def _find_lazy_export_files(name: str, package_directory: Path) -> Iterator[Path]:
    """Yield the source files behind a package's lazy export `name`, or behind all of them for "*"."""
    exports = _read_lazy_exports(package_directory)
    for exported_name, module_name in exports.items():
        is_unresolvable = module_name.partition(".")[0] == name  # `name` is not a submodule, so this would recurse
        if name in (exported_name, "*") and not is_unresolvable:
            yield from find_module_files(module_name, [str(package_directory)])


@cache
def _read_lazy_exports(package_directory: Path) -> dict[str, str]:
    """Map each name in a package's ``__init__.pyi``, the stub that lazy_loader reads, to its relative module."""
    stub_path = package_directory / "__init__.pyi"
    if not stub_path.is_file():
        return {}
    return {
        alias.name: node.module or alias.name
        for node in ast.parse(stub_path.read_bytes()).body
        if isinstance(node, ast.ImportFrom) and node.level == 1
        for alias in node.names
    }
