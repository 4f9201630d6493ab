//! `ctxpress mcp`: offers the recall tool to a client.
//!
//! It holds no text. A call gets a placeholder, which ctxpress replaces when the client's next
//! request passes through it with the whole original history.

use anyhow::Result;
use ctxpress::recall;
use rmcp::model::{
    CallToolRequestParams, CallToolResponse, CallToolResult, ContentBlock, Implementation,
    JsonObject, ListToolsResult, PaginatedRequestParams, ServerCapabilities, ServerConfig, Tool,
    ToolAnnotations,
};
use rmcp::service::{RequestContext, ServerInitializeError};
use rmcp::{ErrorData, RoleServer, ServerHandler, ServiceExt};

/// Clients join the two names, and the pipeline knows the tool by both.
pub const SERVER: &str = "ctxpress";
pub const TOOL: &str = "recall";

struct Server(Tool);

pub fn run() -> Result<()> {
    let schema: JsonObject = serde_json::from_value(recall::input_schema())?;
    // Claude Code would otherwise hide the tool behind its search.
    let always_load = JsonObject::from_iter([("anthropic/alwaysLoad".into(), true.into())]);
    let tool = Tool::new(TOOL, recall::DESCRIPTION, schema)
        .with_annotations(ToolAnnotations::new().read_only(true).open_world(false))
        .with_meta(always_load.into());
    let runtime = tokio::runtime::Builder::new_current_thread().enable_time().build()?;
    let served = runtime.block_on(async {
        match Server(tool).serve(rmcp::transport::stdio()).await {
            Ok(session) => Ok(session.waiting().await.map(drop)?),
            Err(ServerInitializeError::ConnectionClosed(_)) => Ok(()),
            Err(error) => Err(error.into()),
        }
    });
    // A read of standard input cannot be interrupted, and must not hold up the exit.
    runtime.shutdown_background();
    served
}

impl ServerHandler for Server {
    fn get_info(&self) -> ServerConfig {
        ServerConfig::new(ServerCapabilities::builder().enable_tools().build())
            .with_server_info(Implementation::new(SERVER, env!("CARGO_PKG_VERSION")))
    }

    async fn list_tools(
        &self,
        _: Option<PaginatedRequestParams>,
        _: RequestContext<RoleServer>,
    ) -> Result<ListToolsResult, ErrorData> {
        Ok(ListToolsResult::with_all_items(vec![self.0.clone()]))
    }

    async fn call_tool(
        &self,
        call: CallToolRequestParams,
        _: RequestContext<RoleServer>,
    ) -> Result<CallToolResponse, ErrorData> {
        if call.name != TOOL {
            return Err(ErrorData::invalid_params(format!("the only tool is `{TOOL}`"), None));
        }
        Ok(CallToolResult::success(vec![ContentBlock::text(recall::PLACEHOLDER)]).into())
    }
}
