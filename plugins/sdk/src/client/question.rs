//! Typed questions to the client, alone or several in one round trip.

use schemars::JsonSchema;
use serde::de::DeserializeOwned;
use serde_json::{Value, json};

use super::{Capability, Sampled, Sampling};
use crate::bindings::client as host;
use crate::{Error, Result, schema};

/// What the user did with a form. These are MCP's three actions.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Answer<T> {
    /// They filled it in.
    Accept(T),
    /// They said no.
    Decline,
    /// They closed it.
    Cancel,
}

/// One of the client's roots.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Root {
    /// A `file://` URI.
    pub uri: String,
    /// What the client calls it.
    pub name: Option<String>,
}

/// A question whose answer is a `T`.
///
/// Its `key` names the answer within this request: 1 to 200 bytes, not starting with `notedock/`.
/// Put in it whatever the answer depends on, such as the version of a file to confirm.
#[derive(Clone, Debug)]
#[must_use = "nothing is asked until `ask`"]
pub struct Question<T> {
    key: String,
    capability: Capability,
    params: String,
    read: fn(Value) -> Result<T>,
}

impl<T> Question<T> {
    fn new(
        key: &str,
        capability: Capability,
        params: &Value,
        read: fn(Value) -> Result<T>,
    ) -> Self {
        Self {
            key: key.into(),
            capability,
            params: params.to_string(),
            read,
        }
    }

    /// Asks. The error is "denied" without the grant, and "unsupported" if the client did not declare
    /// the capability; return that error to insist, or check [`supports`](super::supports) first.
    pub fn ask(self) -> Result<T> {
        ask(self)
    }
}

impl<T: DeserializeOwned> Question<Answer<T>> {
    /// A form for the user, with a field for each of `T`'s: text, numbers, booleans and plain enums.
    pub fn form(key: &str, message: &str) -> Self
    where
        T: JsonSchema,
    {
        Self::form_with_schema(key, message, schema::form::<T>())
    }

    /// A form whose schema is made at run time, as for a choice among things just found.
    pub fn form_with_schema(key: &str, message: &str, schema: Value) -> Self {
        let mut params = json!({ "message": message });
        params["requestedSchema"] = schema;
        Self::new(key, Capability::Elicitation, &params, read_answer)
    }
}

impl Question<Sampled> {
    /// A request to the client's model.
    pub fn sample(key: &str, request: Sampling) -> Self {
        Self::new(
            key,
            Capability::Sampling,
            &request.into_params(),
            Sampled::read,
        )
    }
}

impl Question<Vec<Root>> {
    /// A request for the client's roots.
    pub fn roots(key: &str) -> Self {
        Self::new(key, Capability::Roots, &json!({}), read_roots)
    }
}

impl Question<Value> {
    /// Any question, with MCP's own params and result.
    pub fn raw(key: &str, capability: Capability, params: Value) -> Self {
        Self::new(key, capability, &params, Ok)
    }
}

fn read_answer<T: DeserializeOwned>(mut result: Value) -> Result<Answer<T>> {
    match result["action"].as_str() {
        Some("accept") => {
            let content = Some(result["content"].take()).filter(|content| !content.is_null());
            let text = content.map_or("{}".into(), |content| content.to_string());
            serde_json::from_str(&text)
                .map(Answer::Accept)
                .map_err(|error| {
                    Error::invalid_argument(format!("the answer does not fit the form: {error}"))
                })
        }
        Some("decline") => Ok(Answer::Decline),
        Some("cancel") => Ok(Answer::Cancel),
        _ => Err(Error::other(
            "the client's answer to a form has no known action",
        )),
    }
}

fn read_roots(result: Value) -> Result<Vec<Root>> {
    let read = |root: &Value| {
        Some(Root {
            uri: root["uri"].as_str()?.into(),
            name: root["name"].as_str().map(Into::into),
        })
    };
    let roots = result["roots"].as_array();
    let roots = roots.and_then(|roots| roots.iter().map(read).collect());
    roots.ok_or_else(|| Error::other("the client's answer is not a list of roots"))
}

/// Asks a tuple or a `Vec` of questions in one round trip, and gives the answers in the same shape.
pub fn ask<Q: Questions>(questions: Q) -> Result<Q::Answers> {
    let mut sent = Vec::new();
    questions.lend(&mut sent);
    let results = host::ask(&sent).map_err(Error::lift)?;
    questions.read(&mut results.into_iter())
}

/// What [`ask`] takes: a [`Question`], or a `Vec` or tuple of them. Only the SDK implements it.
pub trait Questions {
    /// The answers, in the same shape.
    type Answers;

    #[doc(hidden)]
    fn lend<'a>(&'a self, sent: &mut Vec<host::Question<'a>>);
    #[doc(hidden)]
    fn read(&self, results: &mut std::vec::IntoIter<String>) -> Result<Self::Answers>;
}

impl<T> Questions for Question<T> {
    type Answers = T;

    fn lend<'a>(&'a self, sent: &mut Vec<host::Question<'a>>) {
        sent.push(host::Question {
            key: &self.key,
            kind: self.capability.name(),
            params: &self.params,
        });
    }

    fn read(&self, results: &mut std::vec::IntoIter<String>) -> Result<T> {
        let missing = || Error::other(format!("the question `{}` got no answer", self.key));
        (self.read)(serde_json::from_str(&results.next().ok_or_else(missing)?)?)
    }
}

impl<Q: Questions> Questions for Vec<Q> {
    type Answers = Vec<Q::Answers>;

    fn lend<'a>(&'a self, sent: &mut Vec<host::Question<'a>>) {
        self.iter().for_each(|question| question.lend(sent));
    }

    fn read(&self, results: &mut std::vec::IntoIter<String>) -> Result<Self::Answers> {
        self.iter().map(|question| question.read(results)).collect()
    }
}

macro_rules! tuple_of_questions {
    ($($index:tt $Q:ident),*) => {
        impl<$($Q: Questions),*> Questions for ($($Q,)*) {
            type Answers = ($($Q::Answers,)*);

            fn lend<'a>(&'a self, sent: &mut Vec<host::Question<'a>>) {
                $(self.$index.lend(sent);)*
            }

            fn read(&self, results: &mut std::vec::IntoIter<String>) -> Result<Self::Answers> {
                Ok(($(self.$index.read(results)?,)*))
            }
        }
    };
}

tuple_of_questions!(0 A, 1 B);
tuple_of_questions!(0 A, 1 B, 2 C);
tuple_of_questions!(0 A, 1 B, 2 C, 3 D);

#[cfg(test)]
mod tests {
    use super::*;

    #[derive(Debug, PartialEq, serde::Deserialize, schemars::JsonSchema)]
    struct Form {
        /// # Your name
        #[schemars(email)]
        name: Option<String>,
    }

    fn answer<Q: Questions>(questions: Q, results: &[Value]) -> Result<Q::Answers> {
        let results: Vec<String> = results.iter().map(Value::to_string).collect();
        questions.read(&mut results.into_iter())
    }

    #[test]
    fn a_form_keeps_what_the_user_sees() {
        let question = Question::<Answer<Form>>::form("k", "Who?");
        let params: Value = serde_json::from_str(&question.params).unwrap();
        let name = json!({"title": "Your name", "type": "string", "format": "email"});
        let schema = json!({"type": "object", "properties": {"name": name}});
        assert_eq!(
            params,
            json!({"message": "Who?", "requestedSchema": schema})
        );
    }

    #[test]
    fn each_action_is_told_apart() {
        let read = |action| answer(Question::form("k", ""), &[json!({"action": action})]);
        assert_eq!(read("accept"), Ok(Answer::Accept(Form { name: None })));
        assert_eq!(read("decline"), Ok(Answer::Decline));
        assert_eq!(read("cancel"), Ok(Answer::Cancel));
        assert!(read("shrug").is_err());
    }

    #[test]
    fn several_answers_come_in_the_order_asked() {
        let questions = (
            Question::roots("a"),
            Question::sample("b", Sampling::new("?", 9)),
        );
        let text = |text| json!({"type": "text", "text": text});
        let results = [
            json!({"roots": [{"uri": "file:///a"}]}),
            json!({"model": "m", "content": [text("one"), text("two")]}),
        ];
        let (roots, sampled) = answer(questions, &results).unwrap();
        assert_eq!(roots[0].uri, "file:///a");
        assert_eq!(sampled.text, "one\ntwo");
    }
}
