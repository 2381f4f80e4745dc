from snake_agents.cli import main

main()
