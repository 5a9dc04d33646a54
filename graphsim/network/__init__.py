"""The transport and supplier graphs, topology repair and costs."""
