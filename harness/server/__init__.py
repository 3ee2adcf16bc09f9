"""The MCP server: a Zotero library's pages, figures, images and tables as tools."""
