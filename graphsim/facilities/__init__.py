"""Declarative stock-and-flow agents: hospitals, depots and the like, each with storage, flows and rules."""

from graphsim.facilities.agent import BaseAgent
from graphsim.facilities.agent_model import AgentModel
from graphsim.facilities.library import load_preset_config
from graphsim.facilities.plant import PlantAgent
from graphsim.facilities.plots import plot_agent

__all__ = ["AgentModel", "BaseAgent", "PlantAgent", "load_preset_config", "plot_agent"]
