"""The course's Gymnasium environments. Importing this package registers them."""

import gymnasium

gymnasium.register("rlgrade/RiverSwim-v0", "rlgrade_envs.riverswim:RiverSwimEnv")
gymnasium.register("rlgrade/GaussianTestbed-v0", "rlgrade_envs.testbed:GaussianTestbed")
gymnasium.register("rlgrade/BlockWorld-v0", "rlgrade_envs.blockworld:BlockWorld")
gymnasium.register(
    "rlgrade/Gymnast-v0",
    "rlgrade_envs.gymnast:GymnastEnv",
    vector_entry_point="rlgrade_envs.gymnast:GymnastVectorEnv",
)
