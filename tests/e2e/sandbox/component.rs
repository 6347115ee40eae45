//! Small components written in WAT, for what no compiler of ours would produce.

/// A plugin with only a manifest. Each field is text for one place in it.
#[derive(Clone, Copy)]
pub struct Component<'a> {
    pub version: &'a str,
    /// The component's imports, ahead of everything else.
    pub imports: &'a str,
    /// Items of the core module.
    pub module: &'a str,
    /// Instructions that `describe` starts with.
    pub describe: &'a str,
    /// Further items of the component, which may use the core instance `$main`.
    pub exports: &'a str,
    /// Whether it requires the folder `vault`.
    pub needy: bool,
}

pub const PLAIN: Component<'static> = Component {
    version: "1.0.0",
    imports: "",
    module: "",
    describe: "",
    exports: "",
    needy: false,
};

impl Component<'_> {
    pub fn build(self) -> Vec<u8> {
        let Self {
            version,
            imports,
            module,
            describe,
            exports,
            needy,
        } = self;
        let needs = u8::from(needy);
        let text = format!(
            r#"(component
              {imports}
              (core module $code
                (memory (export "memory") 1)
                {module}
                (data (i32.const 0) "tinyfoldervault")
                ;; The `info` record, with its name and its list of needs, and the one `need`.
                (data (i32.const 64) "\00\00\00\00\04")
                (data (i32.const 96) "\80\00\00\00\0{needs}")
                (data (i32.const 128) "\04\00\00\00\06\00\00\00\0a\00\00\00\05")
                (data (i32.const 152) "\01")
                (func (export "describe") (result i32) {describe} i32.const 64))
              (core instance $main (instantiate $code))
              (alias core export $main "memory" (core memory $memory))
              (alias core export $main "describe" (core func $describe))
              (type $need-fields (record
                (field "kind" string) (field "name" string) (field "reason" string)
                (field "required" bool) (field "writes" bool) (field "suggestion" (option string))))
              (export $need "need" (type $need-fields))
              (type $info-fields (record
                (field "name" string) (field "version" string) (field "description" string)
                (field "uri-prefixes" (list string)) (field "needs" (list $need))
                (field "extra" (option string))))
              (export $info "info" (type $info-fields))
              (func $lifted (result $info) (canon lift (core func $describe) (memory $memory)))
              (instance $manifest (export "describe" (func $lifted)))
              (export "notedock:plugin/manifest@{version}" (instance $manifest))
              {exports})"#
        );
        wat::parse_str(text).unwrap()
    }
}
