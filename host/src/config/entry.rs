//! One `[plugins.NAME]` table.

use super::{
    Ask, Bundled, Credential, DatabaseGrant, Entry, Excludes, Exclusion, FolderGrant, Limits,
    Origin, RootsMode, Secret, parse_origin, parse_query,
    reader::{Fields, Node},
};
use crate::{disk, text};
use base64::{Engine, prelude::BASE64_STANDARD};
use std::{
    collections::BTreeMap,
    path::{Path, PathBuf},
    sync::Arc,
};

/// `None` for a mistake in the file, which is already reported. `Err` for a grant that is well
/// written but cannot be honoured now.
type Read<T> = Option<Result<T, String>>;

pub fn read(node: &Node<'_>, limits: Limits, bundled: &'static [Bundled]) -> Option<Entry> {
    let fields = node.fields(&[
        "bundled",
        "file",
        "sha256",
        "origin",
        "digest",
        "previous",
        "key",
        "enabled",
        "prefix",
        "scheme",
        "hide",
        "inherit_excludes",
        "allow",
        "folders",
        "databases",
        "http",
        "queries",
        "credentials",
        "settings",
        "secrets",
        "limits",
    ]);
    let origin = origin(node, &fields, bundled);
    // The rest is read even without an origin, so that its mistakes are reported in the same go.
    let stand_in = origin.clone().unwrap_or(Origin::Dropped(PathBuf::new()));
    let mut entry = Entry::new(node.key, stand_in, limits.with(fields.get("limits")));
    // `digest` and `previous` are for `plugin update` and `plugin rollback`. What is loaded is held to `sha256`.
    [entry.address, entry.key, _] =
        ["origin", "key", "digest"].map(|key| Some(fields.get(key)?.string()?.into()));
    if let Some(key) = fields.get("key").filter(|_| {
        entry
            .key
            .as_ref()
            .is_some_and(|key| BASE64_STANDARD.decode(key).is_err())
    }) {
        key.report("must be the key itself, as `notedock plugin add NAME --key FILE` writes it");
    }
    entry.enabled = fields.flag("enabled").unwrap_or(true);
    entry.prefix = fields
        .get("prefix")
        .and_then(|node| prefix(&node))
        .unwrap_or_default();
    entry.scheme = fields.get("scheme").and_then(|node| scheme(&node));
    entry.hide = fields.list("hide");
    entry.inherit_excludes = fields.flag("inherit_excludes").unwrap_or(true);
    let (grants, faults) = (&mut entry.grants, &mut entry.faults);
    if let Some(allow) = fields.get("allow") {
        grants.asks = allow
            .strings()
            .iter()
            .filter_map(|name| ask(&allow, name))
            .collect();
    }
    grants.folders = each(&fields, "folders", faults, |grant| folder(node.key, grant));
    grants.databases = each(&fields, "databases", faults, database);
    grants.origins = each(&fields, "http", faults, |node| Some(Ok(origins(node))));
    grants.origins.retain(|_, origins| !origins.is_empty());
    grants.queries = each(&fields, "queries", faults, |node| {
        Some(Ok(node
            .strings()
            .iter()
            .filter_map(|url| node.check(parse_query(url)))
            .collect()))
    });
    let granted = Vec::from_iter(grants.origins.values().flatten().cloned());
    grants.credentials = each(&fields, "credentials", faults, |node| {
        credential(node, &granted)
    });
    grants.settings = each(&fields, "settings", faults, setting);
    grants.secrets = each(&fields, "secrets", faults, secret);
    origin.map(|_| entry)
}

fn each<T>(
    fields: &Fields<'_>,
    key: &str,
    faults: &mut Vec<String>,
    read: impl Fn(&Node<'_>) -> Read<T>,
) -> BTreeMap<String, T> {
    let mut grants = BTreeMap::new();
    for node in fields.named(key) {
        match read(&node) {
            Some(Ok(grant)) => drop(grants.insert(node.key.into(), grant)),
            Some(Err(fault)) => faults.push(node.describe(&format!("cannot be granted: {fault}"))),
            None => {}
        }
    }
    grants
}

fn origin(node: &Node<'_>, fields: &Fields<'_>, bundled: &'static [Bundled]) -> Option<Origin> {
    let find = |name: &str| {
        bundled
            .iter()
            .find(|plugin| plugin.name == name)
            .map(Origin::Bundled)
    };
    match (
        fields.get("bundled"),
        fields.get("file"),
        fields.get("sha256"),
    ) {
        (Some(_), Some(file), _) => file.expect(None, "cannot stand beside `bundled`"),
        (_, None, Some(hash)) => hash.expect(None, "needs a `file` to pin"),
        (None, Some(file), hash) => {
            let sha256 = hash.and_then(|hash| hash.sha256());
            Some(Origin::Configured {
                file: file.path()?,
                sha256,
            })
        }
        (Some(name), None, None) => {
            find(name.choice(&bundled.iter().map(|plugin| plugin.name).collect::<Vec<_>>())?)
        }
        (None, None, None) => {
            let hint = text::suggest(node.key, bundled.iter().map(|plugin| plugin.name));
            node.expect(find(node.key), &format!("needs `file` or `bundled`.{hint}"))
        }
    }
}

fn prefix(node: &Node<'_>) -> Option<String> {
    let prefix = node.string()?;
    let valid = prefix.is_empty() || text::is_name(prefix);
    node.expect(
        valid.then(|| prefix.into()),
        &format!("must be {}", text::NAME_RULE),
    )
}

fn scheme(node: &Node<'_>) -> Option<String> {
    let scheme = node.string()?;
    let valid = url::Url::parse(&format!("{scheme}://x")).is_ok_and(|url| url.scheme() == scheme);
    node.expect(
        valid.then(|| scheme.into()),
        "must be a URI scheme in lower case, such as \"work\"",
    )
}

fn ask(node: &Node<'_>, name: &str) -> Option<Ask> {
    let hint = text::suggest(name, Ask::ALL.map(Ask::name));
    let problem = format!("may hold \"elicitation\", \"sampling\" and \"roots\".{hint}");
    node.expect(Ask::named(name), &problem)
}

pub fn roots(fields: &Fields<'_>) -> Option<RootsMode> {
    RootsMode::named(fields.get("roots")?.choice(&RootsMode::NAMES)?)
}

fn path_in(node: &Node<'_>, fields: &Fields<'_>) -> Option<PathBuf> {
    node.expect(fields.get("path"), "needs a `path`")?.path()
}

fn folder(entry: &str, node: &Node<'_>) -> Read<Arc<FolderGrant>> {
    if !node.is_table() {
        return Some(FolderGrant::of(&node.path()?).map(Arc::new));
    }
    let fields = node.fields(&[
        "path",
        "write",
        "exclude",
        "hidden",
        "roots",
        "poll",
        "download",
        "link_base",
    ]);
    let exclude = fields
        .get("exclude")
        .and_then(|node| node.check(Excludes::new(node.strings())));
    let hidden = fields.list("hidden");
    if !hidden.iter().all(|name| FolderGrant::can_show(name)) {
        node.report("has a `hidden` that is not a list of names such as \".obsidian\", or of files such as \".obsidian/app.json\"");
    }
    let options = FolderGrant {
        write: fields.flag("write").unwrap_or(false),
        exclude: exclude.unwrap_or_default(),
        hidden,
        roots: roots(&fields),
        poll: fields.flag("poll").unwrap_or(false),
        download: fields.flag("download").unwrap_or(false),
        link_base: fields.get("link_base").and_then(|node| {
            let base = node.string()?;
            let is_address = url::Url::parse(base).is_ok() && !base.contains(char::is_whitespace);
            node.expect(
                is_address.then(|| base.into()),
                "must be an address, such as \"https://wiki.example.com/notes/\"",
            )
        }),
        ..FolderGrant::default()
    };
    let path = path_in(node, &fields)?;
    let is_whole_path = |pattern: &&String| {
        let mut spellings = [path.clone(), disk::resolve(&path)].into_iter();
        spellings.any(|top| top.parent().is_some() && Path::new(pattern).starts_with(top))
    };
    if let Some(pattern) = options.exclude.patterns.iter().find(is_whole_path) {
        node.report(&format!(
            "excludes `{pattern}`, but a pattern is relative to the folder"
        ));
    }
    // Even if the folder is missing now, since another grant may reach it when it is back.
    let exclusion = Exclusion::new(entry, &disk::resolve(&path), &options.exclude);
    node.reader.exclusions.borrow_mut().extend(exclusion);
    let grant = FolderGrant::of(&path);
    Some(grant.map(|grant| {
        Arc::new(FolderGrant {
            path: grant.path,
            ..options
        })
    }))
}

fn database(node: &Node<'_>) -> Read<DatabaseGrant> {
    if !node.is_table() {
        return Some(DatabaseGrant::of(&node.path()?));
    }
    let fields = node.fields(&["path", "immutable", "roots"]);
    let (immutable, roots) = (fields.flag("immutable") == Some(true), roots(&fields));
    let grant = DatabaseGrant::of(&path_in(node, &fields)?);
    Some(grant.map(|grant| DatabaseGrant {
        immutable,
        roots,
        ..grant
    }))
}

pub fn origins(node: &Node<'_>) -> Vec<String> {
    node.strings()
        .iter()
        .filter_map(|origin| node.check(parse_origin(origin)))
        .collect()
}

fn setting(node: &Node<'_>) -> Read<String> {
    if !node.is_table() {
        return node.scalar().map(Ok);
    }
    contents(&node.expect(node.fields(&["file"]).get("file"), "needs a `file`")?)
}

const SECRET_RULE: &str =
    "must be { env = \"NAME\" } or { file = \"PATH\" }, never the secret itself";

fn credential(node: &Node<'_>, origins: &[String]) -> Read<Credential> {
    let keys = ["env", "file", "login", "origin", "header"];
    let fields = node.expect(node.is_table().then(|| node.fields(&keys)), SECRET_RULE)?;
    let origin = match (fields.get("origin"), origins) {
        (Some(own), _) => own.check(parse_origin(own.string()?))?,
        (None, [only]) => only.clone(),
        (None, _) => {
            return Some(Err(
                "it needs an `origin`, unless the entry is granted just one".into(),
            ));
        }
    };
    if !url::Url::parse(&origin).is_ok_and(|url| crate::net::is_secure(&url)) {
        return Some(Err(format!(
            "plain HTTP to {origin} would show it to others"
        )));
    }
    let header = fields
        .get("header")
        .and_then(|own| own.expect(own.string()?.parse().ok(), "must be a header's name"));
    let secret = match fields.flag("login") {
        Some(true) => Ok(None),
        _ => secret_in(node, &fields)?.map(Some),
    };
    Some(secret.map(|secret| Credential {
        origin,
        secret,
        header,
    }))
}

pub fn secret(node: &Node<'_>) -> Read<Secret> {
    secret_in(
        node,
        &node.expect(
            node.is_table().then(|| node.fields(&["env", "file"])),
            SECRET_RULE,
        )?,
    )
}

fn secret_in(node: &Node<'_>, fields: &Fields<'_>) -> Read<Secret> {
    let value = match (fields.get("env"), fields.get("file")) {
        (Some(name), None) => std::env::var(name.string()?)
            .map_err(|_| "its environment variable is not set".to_string()),
        (None, Some(file)) => {
            node.reader.secret_files.borrow_mut().push(file.path()?);
            contents(&file)?
        }
        _ => return node.expect(None, SECRET_RULE),
    };
    Some(
        value.and_then(|value| match value.trim_end_matches(['\r', '\n']) {
            "" => Err("it is empty".into()),
            value => Ok(Secret(value.into())),
        }),
    )
}

fn contents(node: &Node<'_>) -> Read<String> {
    let path = node.path()?;
    let text = disk::read_text(&path)
        .map_err(|error| format!("cannot read {}: {error}", text::path(&path)));
    node.reader.inputs.borrow_mut().push(path);
    Some(text)
}
