"""Makes an archive and a Claude Desktop bundle in target/packaging/packages, with checksums."""

import argparse
import hashlib
import json
import os
import re
import shutil
import subprocess
import sys
import tomllib
from pathlib import Path

from notices import notices

HERE = Path(__file__).resolve().parent
PROJECT = HERE.parents[1]
WORK = PROJECT / "target" / "packaging"
GLIBC = "2.28"
MCPB = "@anthropic-ai/mcpb@2.1.2"
COMPILER_MEMORY = 8 << 30
PACKAGE = tomllib.loads((PROJECT / "Cargo.toml").read_text("utf-8"))["workspace"]["package"]
PLATFORMS = {"linux": "linux", "darwin": "darwin", "windows": "win32"}
# A link from the docs into a folder that a package lacks.
SOURCE_LINK = re.compile(r"\[([^\]]+)\]\(\.\./(?:host|plugins|tests|wit)\b[^)]*\)")


def run(*command: str | Path, **variables: str) -> None:
    # On Windows, npm is a script that only a search of the path finds.
    program = shutil.which(command[0]) or command[0]
    subprocess.run([program, *command[1:]], env=os.environ | variables, check=True)


def host() -> str:
    return subprocess.check_output(["rustc", "--print", "host-tuple"], text=True).strip()


def executable(target: str) -> str:
    return "notedock.exe" if "windows" in target else "notedock"


def precompile(compiler: Path, target: str) -> Path:
    """Compiles the bundled plugins into a folder, in the form that host/build.rs takes."""
    folder = WORK / "compiled" / target
    folder.mkdir(parents=True, exist_ok=True)
    for plugin in sorted((PROJECT / "plugins" / "dist").glob("*.wasm")):
        wasm = plugin.read_bytes()
        command = [str(compiler), "compile", str(COMPILER_MEMORY), "--target", target]
        code = subprocess.check_output(command, input=wasm)
        file = folder / f"{hashlib.sha256(wasm).hexdigest()}.cwasm"
        # A new time would have cargo build the host again.
        if not file.exists() or file.read_bytes() != code:
            file.write_bytes(code)
    return folder


def build(target: str, compiled: Path) -> Path:
    flags = ["--locked", "--profile=dist", "--package=notedock"]
    variables = {
        "NOTEDOCK_COMPILED": str(compiled),
        # Windows has no Visual C++ runtime of its own.
        "CARGO_TARGET_X86_64_PC_WINDOWS_MSVC_RUSTFLAGS": "-Ctarget-feature=+crt-static",
    }
    if target.endswith("linux-gnu"):
        run("bash", ".ci/zig", "build", f"--target={target}.{GLIBC}", *flags, **variables)
    elif target == "x86_64-pc-windows-gnu" and sys.platform == "linux":
        run("bash", ".ci/cross", "windows", "build", *flags, **variables)
    else:
        run("cargo", "build", f"--target={target}", *flags, **variables)
    return PROJECT / "target" / target / "dist" / executable(target)


def manifest(target: str) -> str:
    fields = json.loads((HERE / "manifest.json").read_text("utf-8"))
    platform = next(name for part, name in PLATFORMS.items() if part in target)
    fields |= {key: PACKAGE[key] for key in ("version", "license")}
    fields["compatibility"] = {"platforms": [platform]}
    fields["server"]["entry_point"] = executable(target)
    config = fields["server"]["mcp_config"]
    command = ["${__dirname}/" + executable(target), *config["args"]]
    if platform != "win32":
        # Claude Desktop may unpack a bundle without its files' modes.
        command = ["/bin/sh", "-c", '[ -x "$0" ] || /bin/chmod u+x "$0"; exec "$0" "$@"', *command]
    config["command"], *config["args"] = command
    return json.dumps(fields, indent=2) + "\n"


def pack(binary: Path, target: str) -> None:
    name = f"notedock-{PACKAGE['version']}-{target}"
    folder, packages = WORK / "staged" / name, WORK / "packages"
    shutil.rmtree(folder, ignore_errors=True)
    shutil.copytree(PROJECT / "docs", folder / "docs")
    for page in (folder / "docs").glob("*.md"):
        page.write_text(SOURCE_LINK.sub(r"\1", page.read_text("utf-8")), "utf-8")
    for file in [*PROJECT.glob("README*.md"), *PROJECT.glob("LICENSE-*"), PROJECT / "CHANGELOG.md"]:
        shutil.copy(file, folder)
    shutil.copy(binary, folder / executable(target))
    if "linux" in target:
        shutil.copy(PROJECT / "host/packaging/notedock.service", folder)
    (folder / "THIRD-PARTY-NOTICES.txt").write_text(notices(target), "utf-8")
    kind = "zip" if "windows" in target else "gztar"
    archive = Path(shutil.make_archive(str(packages / name), kind, folder.parent, name))

    bundle = packages / f"{name}.mcpb"
    (folder / "manifest.json").write_text(manifest(target), "utf-8")
    run("npm", "install", "--prefix", WORK, "--no-audit", "--no-fund", "--loglevel=error", MCPB)
    mcpb = WORK / "node_modules" / "@anthropic-ai" / "mcpb" / "dist" / "cli" / "cli.js"
    run("node", mcpb, "validate", folder / "manifest.json")
    run("node", mcpb, "pack", folder, bundle)

    for package in (archive, bundle):
        line = f"{hashlib.sha256(package.read_bytes()).hexdigest()}  {package.name}\n"
        Path(f"{package}.sha256").write_bytes(line.encode())
        print(package)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--target", default=host(), help="a target with this computer's processor")
    parser.add_argument(
        "--compiler", type=Path, help="a notedock of this checkout, if one is built"
    )
    options = parser.parse_args()
    compiler = options.compiler and options.compiler.resolve()
    os.chdir(PROJECT)
    if not compiler:
        run("cargo", "build", "--locked")
        compiler = PROJECT / "target" / "debug" / executable(host())
    pack(build(options.target, precompile(compiler, options.target)), options.target)
    tests = ["-B", "-m", "unittest", "discover", "--verbose", "--start-directory=tests/packages"]
    run(sys.executable, *tests, TARGET=options.target)


if __name__ == "__main__":
    main()
