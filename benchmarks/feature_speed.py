"""Steps a second on one core, with each of some reward features that keep state."""

import time

import orexis

WORLDS = {"boxes-constant": 400, "foraging": 8}  # a Q-learner's lifetimes, and a planner's
FEATURES = "surprise", "learned-empowerment", "empowerment-gain"

if __name__ == "__main__":
    for world, lifetimes in WORLDS.items():
        for feature in FEATURES:
            task = orexis.load_task(world, {"agent.epsilon": 0.1}, features=["fitness", feature])
            orexis.evaluate(task, [1, 0.1], lifetimes=1, workers=1)
            started = time.process_time()
            steps = orexis.evaluate(task, [1, 0.1], lifetimes=lifetimes, workers=1).steps
            print(f"{world}, {task.agent.kind}, {feature}: {steps / (time.process_time() - started):,.0f}", flush=True)
