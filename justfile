# Shortcuts. Building, running and testing need only cargo.

binary := "target/release/notedock"

# List the recipes
default:
    @just --list

# Build the release binary
build:
    cargo build --release

# Make an archive and a Claude Desktop bundle for this system, and try each. It needs Python 3.11 and Node.
dist *flags:
    {{ if os() == "windows" { "python" } else { "python3" } }} -B host/packaging/dist.py {{ flags }}

# Rebuild the bundled and fixture plugins, or only those named
plugins *names:
    cargo plugins {{ names }}

# Run the tests
test:
    cargo test --workspace

# Run the linters and type checkers
lint:
    bash .ci/lint

# Check the dependencies' licences and advisories, the workflow and the shell scripts
audit:
    bash .ci/audit

# Build for Windows, and run the tests under Wine
wine *filter:
    bash .ci/wine {{ filter }}

# Run the official MCP conformance suite, in both protocol eras
conformance: build
    bash .ci/conformance {{ binary }}

# Drive the binary with real clients, nginx, a registry and an OAuth server
clients: build
    bash .ci/clients {{ binary }}

# Build and test the Python and JavaScript examples
examples: build
    bash .ci/examples {{ binary }}

# Measure the ranking, on a folder with the KorQuAD and XQuAD files
quality sets: build
    bash .ci/quality {{ binary }} {{ quote(absolute_path(sets)) }}

# Download the model, check its vectors, and measure the ranking with it
meaning sets: build
    bash .ci/meaning {{ binary }} {{ quote(absolute_path(sets)) }}

# Measure against other servers, on a folder of notes and one ten times its size
bench vault large_vault="" *flags:
    cargo build --release -p notedock -p notedock-bench
    target/release/notedock-bench bench {{ binary }} --vault {{ quote(vault) }} {{ if large_vault == "" { "" } else { "--large-vault " + quote(large_vault) } }} {{ flags }}

# Put the HTTP server under long, mixed load
soak *flags:
    cargo build --release -p notedock -p notedock-bench
    target/release/notedock-bench soak {{ binary }} {{ flags }}
