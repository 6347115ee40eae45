//! rmcp's handler: turns its types into the dispatcher's JSON and back.

use super::{
    exchange::{Exchange, Outcome, severity},
    notifier::{self, MAX_SUBSCRIPTIONS, Notifier},
    results::{Result, list, protocol_error, typed, uncacheable, unplaced},
    rounds::Round,
    session::Session,
};
use crate::{
    dispatch::{self},
    invoke::Failure,
    scope::Roots,
    wit::Error,
};
use rmcp::{
    ErrorData, Peer, RoleServer, ServerHandler,
    model::*,
    service::{NotificationContext, RequestContext, SubscriptionContext},
};
use serde_json::{Value, json};
use std::sync::{Arc, atomic::Ordering};

type Context = RequestContext<RoleServer>;

pub struct Handler(pub Arc<Session>);

fn cursor(request: &Option<PaginatedRequestParams>) -> Option<&str> {
    request.as_ref()?.cursor.as_deref()
}

impl Handler {
    fn notifier(&self, peer: &Peer<RoleServer>) -> &Notifier {
        self.0
            .notifier
            .get_or_init(|| Notifier::start(&self.0, peer.clone()))
    }
}

impl ServerHandler for Handler {
    fn get_info(&self) -> ServerConfig {
        let capabilities = ServerCapabilities::builder()
            .enable_logging()
            .enable_completions()
            .enable_prompts()
            .enable_prompts_list_changed()
            .enable_resources()
            .enable_resources_subscribe()
            .enable_resources_list_changed()
            .enable_tools()
            .enable_tool_list_changed();
        ServerConfig::new(capabilities.build())
            .with_server_info(Implementation::new("notedock", env!("CARGO_PKG_VERSION")))
    }

    async fn initialize(
        &self,
        request: InitializeRequestParams,
        context: Context,
    ) -> Result<InitializeResult> {
        let mut result = self.negotiate_initialize(&request)?;
        context.peer.set_peer_info(request);
        self.notifier(&context.peer);
        result.instructions = Some(Exchange::new(&self.0, &context).instructions().await);
        Ok(result)
    }

    async fn discover(&self, context: Context) -> Result<DiscoverResult> {
        let instructions = Exchange::new(&self.0, &context).instructions().await;
        let versions = self.supported_protocol_versions().into_owned();
        Ok(DiscoverResult::from_server_info(
            versions,
            self.get_info().with_instructions(instructions),
        ))
    }

    async fn list_tools(
        &self,
        request: Option<PaginatedRequestParams>,
        context: Context,
    ) -> Result<ListToolsResult> {
        let (dispatcher, cursor) = (&self.0.dispatcher, cursor(&request));
        let reply = Exchange::new(&self.0, &context)
            .list(|caller| async move { dispatcher.list_tools(&caller, cursor).await });
        list::<_, Tool>(reply.await, "tools")
    }

    async fn list_prompts(
        &self,
        request: Option<PaginatedRequestParams>,
        context: Context,
    ) -> Result<ListPromptsResult> {
        let (dispatcher, cursor) = (&self.0.dispatcher, cursor(&request));
        let reply = Exchange::new(&self.0, &context)
            .list(|caller| async move { dispatcher.list_prompts(&caller, cursor).await });
        list::<_, Prompt>(reply.await, "prompts")
    }

    async fn list_resources(
        &self,
        request: Option<PaginatedRequestParams>,
        context: Context,
    ) -> Result<ListResourcesResult> {
        let (dispatcher, cursor) = (&self.0.dispatcher, cursor(&request));
        let reply = Exchange::new(&self.0, &context)
            .list(|caller| async move { dispatcher.list_resources(&caller, cursor).await });
        list::<_, Resource>(Box::pin(reply).await, "resources")
    }

    async fn list_resource_templates(
        &self,
        request: Option<PaginatedRequestParams>,
        context: Context,
    ) -> Result<ListResourceTemplatesResult> {
        let (dispatcher, cursor) = (&self.0.dispatcher, cursor(&request));
        let reply = Exchange::new(&self.0, &context)
            .list(|caller| async move { dispatcher.list_templates(&caller, cursor).await });
        list::<_, ResourceTemplate>(reply.await, "resourceTemplates")
    }

    /// For rmcp's check of the `Mcp-Param-*` headers.
    fn get_tool(&self, name: &str) -> Option<Tool> {
        typed(self.0.dispatcher.tool(name)?).ok()
    }

    async fn call_tool(
        &self,
        request: CallToolRequestParams,
        context: Context,
    ) -> Result<CallToolResponse> {
        let (dispatcher, name, arguments) = (
            &self.0.dispatcher,
            &*request.name,
            &Value::from(request.arguments.unwrap_or_default()),
        );
        let round = Round {
            request: ("tools/call", name, arguments),
            state: request.request_state,
            responses: request.input_responses,
        };
        let call = |caller| {
            Box::pin(async move { dispatcher.call_tool(&caller, name, arguments.clone()).await })
        };
        let failed = |why: String| CallToolResult::error(vec![ContentBlock::text(why)]);
        Ok(
            match Exchange::new(&self.0, &context).rounds(round, call).await? {
                Outcome::Ask(questions) => questions.into(),
                Outcome::Done(Ok(mut result)) => {
                    super::compat::keep_images(&mut result, || Some(context.client_info()?.name));
                    super::results::tool_result(result)
                        .unwrap_or_else(|error| failed(error.message.into()))
                        .into()
                }
                Outcome::Done(Err(failure @ (Failure::Unknown(_) | Failure::Lacks(..)))) => {
                    return Err(protocol_error(failure));
                }
                Outcome::Done(Err(failure)) => failed(failure.into_text()).into(),
            },
        )
    }

    async fn read_resource(
        &self,
        request: ReadResourceRequestParams,
        context: Context,
    ) -> Result<ReadResourceResponse> {
        let (dispatcher, uri) = (&self.0.dispatcher, &*request.uri);
        let round = Round {
            request: ("resources/read", uri, &Value::Null),
            state: request.request_state,
            responses: request.input_responses,
        };
        let read = |caller| Box::pin(async move { dispatcher.read_resource(&caller, uri).await });
        match Exchange::new(&self.0, &context).rounds(round, read).await? {
            Outcome::Ask(questions) => Ok(questions.into()),
            Outcome::Done(Err(Failure::Error(Error::NotFound(why)))) => Err(
                ErrorData::resource_not_found(why, Some(json!({"uri": uri}))),
            ),
            Outcome::Done(reply) => typed(uncacheable(reply)?).map(ReadResourceResponse::Complete),
        }
    }

    async fn get_prompt(
        &self,
        request: GetPromptRequestParams,
        context: Context,
    ) -> Result<GetPromptResponse> {
        let (dispatcher, name, arguments) = (
            &self.0.dispatcher,
            &*request.name,
            &Value::from(request.arguments.unwrap_or_default()),
        );
        let round = Round {
            request: ("prompts/get", name, arguments),
            state: request.request_state,
            responses: request.input_responses,
        };
        let get =
            |caller| Box::pin(async move { dispatcher.get_prompt(&caller, name, arguments).await });
        match Exchange::new(&self.0, &context).rounds(round, get).await? {
            Outcome::Ask(questions) => Ok(questions.into()),
            Outcome::Done(reply) => {
                typed(reply.map_err(protocol_error)?).map(GetPromptResponse::Complete)
            }
        }
    }

    async fn complete(
        &self,
        request: CompleteRequestParams,
        context: Context,
    ) -> Result<CompleteResult> {
        let reference = &match request.r#ref {
            Reference::Prompt(prompt) => dispatch::Reference::Prompt(prompt.name),
            Reference::Resource(template) => dispatch::Reference::Template(template.uri),
            _ => {
                return Err(ErrorData::invalid_params(
                    "only prompts and resource templates are completed",
                    None,
                ));
            }
        };
        let (dispatcher, argument) = (
            &self.0.dispatcher,
            &(request.argument.name, request.argument.value),
        );
        let known = &json!(request.context.and_then(|context| context.arguments));
        let complete = |caller| {
            Box::pin(async move {
                dispatcher
                    .complete(&caller, reference, argument.clone(), known)
                    .await
            })
        };
        typed(
            Exchange::new(&self.0, &context)
                .single(complete)
                .await
                .map_err(protocol_error)?,
        )
    }

    async fn set_level(&self, request: SetLevelRequestParams, _: Context) -> Result<()> {
        self.0.log_level.store(
            severity(&json!(request.level)).unwrap_or_default(),
            Ordering::Relaxed,
        );
        Ok(())
    }

    async fn subscribe(&self, request: SubscribeRequestParams, context: Context) -> Result<()> {
        let (dispatcher, uri) = (&self.0.dispatcher, &*request.uri);
        let check = |caller| async move {
            dispatcher
                .may_subscribe(&caller, uri)
                .await
                .map(|()| Value::Null)
        };
        Exchange::new(&self.0, &context)
            .single(check)
            .await
            .map_err(protocol_error)?;
        self.0.subscription().armed().await;
        let mut subscriptions = self.notifier(&context.peer).subscriptions.lock();
        if subscriptions.len() >= MAX_SUBSCRIPTIONS || uri.len() > 16 << 10 {
            let why =
                format!("a session may subscribe to {MAX_SUBSCRIPTIONS} URIs of 16 KiB at most");
            return Err(ErrorData::invalid_params(why, None));
        }
        subscriptions.insert(request.uri);
        Ok(())
    }

    async fn unsubscribe(&self, request: UnsubscribeRequestParams, context: Context) -> Result<()> {
        self.notifier(&context.peer)
            .subscriptions
            .lock()
            .remove(&request.uri);
        Ok(())
    }

    fn accepted_subscription_filter(
        &self,
        requested: &SubscriptionFilter,
    ) -> Option<SubscriptionFilter> {
        Some(notifier::accepted(requested))
    }

    async fn listen(&self, context: SubscriptionContext) -> Result<()> {
        notifier::listen(&self.0, context).await;
        Ok(())
    }

    async fn on_custom_request(
        &self,
        request: CustomRequest,
        context: Context,
    ) -> Result<CustomResult> {
        let stateless = Exchange::new(&self.0, &context).is_stateless();
        Err(unplaced(request, stateless))
    }

    /// The old roots are already forgotten. Asking now keeps notifications coming for the new ones.
    async fn on_roots_list_changed(&self, context: NotificationContext<RoleServer>) {
        let forgotten = *self.0.roots.borrow() == Roots::Unknown;
        if forgotten && self.0.has_asked_for_roots() {
            self.0.await_roots(&context.peer).await.ok();
        }
    }
}
