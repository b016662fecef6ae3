import { workForPool } from "../service/worker-loop.js";
import { replyTo } from "./tasks.js";

workForPool(replyTo);
