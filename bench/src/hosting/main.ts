import { MACHINE, useScratchHome } from '../machine.js';
import { benchAcrossNodes } from './across-nodes.js';
import { benchCrowd } from './crowd.js';
import { benchDisconnects } from './disconnects.js';
import { benchIdleCluster } from './idle-cluster.js';
import { benchLostNode } from './lost-node.js';
import { benchNeighbours } from './neighbours.js';

useScratchHome();
console.log(MACHINE);
await benchCrowd();
await benchDisconnects();
await benchNeighbours();
await benchAcrossNodes();
await benchIdleCluster();
await benchLostNode();
