"""Write THIRD-PARTY-NOTICES.txt, the licences of the Rust crates in the Python extension.

Run it whenever Cargo.lock changes. The texts are the crates' own files, so they keep their
copyright lines.
"""

import json
import re
import subprocess
import tomllib
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
NOTICES = ROOT / "THIRD-PARTY-NOTICES.txt"
NOTICE_FILE = re.compile(
    r"(un)?licen[cs]e|copying|copyright|notice|acknowledgements", re.IGNORECASE
)
RULE = "=" * 80

INTRODUCTION = """\
Third-party notices for imarkov

The extension module imarkov._core is compiled from imarkov's own code, the Rust
standard library and the crates below. The list covers every platform, and also
has the macros and build tools that those crates use.

The Rust standard library is copyright The Rust Project Developers, with parts
copyright 2014 Alex Crichton and 2019 The Crossbeam Project Developers. It is
used under the Apache License 2.0. Its Unicode tables are copyright Unicode,
Inc., under the Unicode License v3. Both licences are reproduced below. The file
COPYRIGHT-library.html of a Rust toolchain lists the library's own dependencies.

scripts/platforms/notices.py writes this file from Cargo.lock."""


def required_crates(manifest: dict, lock: dict) -> set[tuple[str, str]]:
    """The name and version of each crate that some build of the library may need.

    Cargo.lock holds the dependencies of every platform and feature, so following it from all but
    the development dependencies can't miss a crate that is linked.
    """

    def locked(dependency: str) -> dict:
        # The lock file adds a version to a name only where it has several.
        name, *version = dependency.split()[:2]
        (package,) = (
            p for p in lock["package"] if p["name"] == name and version in ([], [p["version"]])
        )
        return package

    direct = {
        options.get("package", name) if isinstance(options, dict) else name
        for table in [manifest, *manifest.get("target", {}).values()]
        for name, options in table.get("dependencies", {}).items()
    }
    library = locked(manifest["package"]["name"])
    pending = [entry for entry in library["dependencies"] if entry.split()[0] in direct]
    found = set()
    while pending:
        package = locked(pending.pop())
        crate = package["name"], package["version"]
        if crate not in found:
            found.add(crate)
            pending += package.get("dependencies", [])
    return found


def project_crates() -> set[tuple[str, str]]:
    manifest, lock = (
        tomllib.loads((ROOT / name).read_text("utf-8")) for name in ["Cargo.toml", "Cargo.lock"]
    )
    return required_crates(manifest, lock)


def downloaded_packages() -> dict[tuple[str, str], dict]:
    command = ["cargo", "metadata", "--locked", "--all-features", "--format-version=1"]
    metadata = json.loads(subprocess.check_output(command, cwd=ROOT))
    return {(package["name"], package["version"]): package for package in metadata["packages"]}


def notice_files(package: dict) -> list[Path]:
    folder = Path(package["manifest_path"]).parent
    return sorted(path for path in folder.iterdir() if NOTICE_FILE.match(path.name))


def heading(package: dict) -> str:
    lines = [
        RULE,
        f"Crate: {package['name']} {package['version']}",
        f"Licence: {package['license']}",
        *(f"Author: {author}" for author in package["authors"]),
    ]
    if package["repository"]:
        lines.append(f"Repository: {package['repository']}")
    return "\n".join([*lines, RULE])


def missing_licence(package: dict) -> str:
    """The Apache licence names no copyright holder, so any copy of it serves."""
    # Older crates write a choice of licences with a slash.
    if "Apache-2.0" not in package["license"].replace("/", " OR ").split(" OR "):
        raise SystemExit(f"{package['name']} has no licence file, and doesn't offer Apache-2.0")
    return "The crate has no licence file. It is used under the terms in LICENSE-APACHE."


def main() -> None:
    packages = downloaded_packages()
    parts = [INTRODUCTION]
    # Most crates carry the same Apache licence, which is printed only once.
    first_copies: dict[str, str] = {}
    for crate in sorted(project_crates()):
        package = packages[crate]
        files = notice_files(package)
        parts.append(heading(package))
        if not any("LICEN" in path.name.upper() or "COPYING" in path.name for path in files):
            parts.append(missing_licence(package))
        for path in files:
            text = path.read_text("utf-8").strip("\n")
            words = " ".join(text.split())
            if words in first_copies:
                text = f"The same text as {first_copies[words]}, above."
            else:
                first_copies[words] = f"{path.name} of {package['name']}"
            parts.append(f"--- {path.name} ---\n\n{text}")
    NOTICES.write_text("\n\n".join(parts) + "\n", "utf-8", newline="\n")


if __name__ == "__main__":
    main()
